<?xml version="1.0"?>
<package format="3">
  <name>cabin_monitor</name>
  <version>0.1.0</version>
  <description>Per-seat occupant monitoring from cameras, wearables and CAN.</description>
  <maintainer email="maintainers@cabin-monitor.example">cabin_monitor maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The Python libraries come from pip; setup.py lists them. -->
  <exec_depend>cabin_monitor_msgs</exec_depend>
  <exec_depend>can_msgs</exec_depend>
  <exec_depend>compressed_image_transport</exec_depend>
  <exec_depend>cv_bridge</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>message_filters</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>launch_pytest</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
