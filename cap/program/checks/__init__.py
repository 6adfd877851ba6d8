"""The static check of programs, goals and skills."""
