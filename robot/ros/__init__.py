"""A real cell through ROS 2. Only the modules that need rclpy import it, so the rest works without ROS."""
