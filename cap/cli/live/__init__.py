"""The commands and nodes that need ROS 2."""
