"""MuJoCo and PyBullet behind one interface."""
