"""Objects in one RGB-D frame, simulated or real."""
