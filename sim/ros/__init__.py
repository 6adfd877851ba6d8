"""A simulated cell that poses as the ROS 2 drivers of a real one."""
