"""Kinematics, collision checks, planning and timing."""
