"""What real drivers do with a goal, without their ROS interfaces."""
