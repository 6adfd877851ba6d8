"""Why an episode failed: the step that went wrong, and the line that made it."""
