"""Scene files, and the layout that a seed draws from one."""
