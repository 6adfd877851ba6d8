"""The belief: objects followed from frame to frame."""
