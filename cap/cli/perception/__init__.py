"""`caprig perceive`."""
