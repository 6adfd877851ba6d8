"""The simulated camera and the errors of the sensors."""
