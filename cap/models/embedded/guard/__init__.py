"""Which plans say what an instruction says, word for word. No model has a part in this."""
