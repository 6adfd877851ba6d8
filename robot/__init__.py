"""What a robot is: geometry, arm profiles, kinematics, planning and the gate."""
