"""What the sensors say: perception, the belief about the scene, and conditions."""
