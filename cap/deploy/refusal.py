"""Why nothing more will move."""


class NotRunError(Exception):
    """The message says why. Commands end with exit code 1 on it."""
