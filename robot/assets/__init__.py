"""Objects from files: meshes, MJCF and URDF, and the built-in household things."""
