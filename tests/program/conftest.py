from dataclasses import asdict, dataclass

import pytest

from caprig.cap.program.runtime.sandbox import Call, shut_down
from caprig.monitors.conditions.naming import matching, named
from caprig.skills.api.channel import NotFoundError


@dataclass(frozen=True)
class Thing:
    name: str
    kind: str
    color: str


THINGS = [
    *(
        Thing(f"{color} {kind}", kind, color)
        for kind in ("block", "bowl")
        for color in ("red", "blue", "green")
    ),
    Thing("tray", "tray", "gray"),
]


class Table:
    """A handler for a still scene, in which every skill succeeds and every condition holds."""

    def __init__(self):
        self.calls: list[Call] = []
        self.positions = {thing.name: [0.5, 0.2 - 0.06 * n, 0.02] for n, thing in enumerate(THINGS)}

    def __call__(self, call: Call):
        self.calls.append(call)
        match call.name, call.arguments:
            case "find", {"name": name, "color": color}:
                if len(found := named(THINGS, name, color)) != 1:
                    raise NotFoundError(f"no single {name}")
                return asdict(found[0])
            case "find_all", {"kind": kind, "color": color, "without": without}:
                return [asdict(thing) for thing in matching(THINGS, kind, color) if thing.name not in without]
            case "describe", {"obj": name}:
                state = {
                    "quaternion": [0, 0, 0, 1],
                    "size": [0.04] * 3,
                    "slots": dict.fromkeys("abc", name),
                    "parts": {},
                }
                return {"position": self.positions[name], "errors": [0, 0, 0, False], **state}
            case "locate", _:
                return [0.5, 0.0]
            case "holds", _:
                return True
        return None


@pytest.fixture
def known():
    return THINGS


@pytest.fixture
def table():
    return Table()


@pytest.fixture(scope="module", autouse=True)
def _no_server_left():
    yield
    shut_down()
