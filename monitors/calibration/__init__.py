"""Finding where a camera is, from views of a printed board."""
