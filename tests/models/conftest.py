import os

import pytest

from caprig.cap.models.interface import Seen


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No key, address or cached model comes in from outside."""
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "CAPRIG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CAPRIG_ALLOW_UNCONFINED", "1")
    monkeypatch.setenv("CAPRIG_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("CAPRIG_CACHE", str(tmp_path / "cache"))


def seen(name, kind, color, container=False, slots=()):
    return Seen(name, kind, color, (0.04, 0.04, 0.04), (0.5, 0.123456, 0.02), container, None, slots)


@pytest.fixture
def blocks_and_bowls():
    return tuple(
        seen(f"{color} {kind}", kind, color, container=kind == "bowl")
        for kind in ("block", "bowl")
        for color in ("red", "green", "blue", "yellow")
    )


@pytest.fixture
def kit():
    return (
        seen("block 1", "block", "red"),
        seen("block 2", "block", "red"),
        seen("soup can", "can", "orange"),
        seen("kit tray", "tray", "gray", container=True, slots=("left", "a1")),
    )
