"""Where caprig keeps its own files."""

import os
from pathlib import Path

STATE_VARIABLE = "CAPRIG_STATE_DIR"


def cache_folder() -> Path:
    return _own_folder("CAPRIG_CACHE", "XDG_CACHE_HOME", ".cache")


def state_folder() -> Path:
    return _own_folder(STATE_VARIABLE, "XDG_STATE_HOME", ".local/state")


def _own_folder(variable: str, xdg_variable: str, default: str) -> Path:
    if own := os.environ.get(variable):
        return Path(own).expanduser()
    # The XDG specification says to ignore a relative path.
    xdg = Path(os.environ.get(xdg_variable, ""))
    return (xdg if xdg.is_absolute() else Path.home() / default) / "caprig"
