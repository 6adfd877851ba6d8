"""The gate as a node of its own. Only node.py and links.py need ROS; the rest decides."""
