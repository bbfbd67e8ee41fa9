"""cabin-monitor anonymize: images, videos, bags and folders of them."""
