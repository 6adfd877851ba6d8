"""The user's own skills: trying them on what they were not written for, keeping them, and offering them."""
