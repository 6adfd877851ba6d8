"""LIBERO and robosuite as environments, each in its own interpreter."""
