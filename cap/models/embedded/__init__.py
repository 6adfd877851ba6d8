"""A small model on the CPU, held to a grammar of what the scene and the instruction offer."""
