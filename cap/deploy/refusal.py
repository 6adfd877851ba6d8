"""Why nothing more will move."""


class NotRunError(Exception):
    """The message says why. Commands end with exit code 1 on it."""


class NoGoError(NotRunError):
    """The operator declined, or did not answer."""
