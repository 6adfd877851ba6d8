"""Carrying out a program's calls, and recovering from alarms."""
