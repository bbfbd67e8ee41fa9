"""The live graph. Only this package imports rclpy."""
