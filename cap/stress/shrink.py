"""From a failing layout to the plainest scene that still fails in the same way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

from caprig.cap.rehearsal.batch import rehearse
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.stress.search import has_failed
from caprig.robot.errors import InputError
from caprig.sim.scene.entry import Entry, joint_keys
from caprig.sim.scene.layout import DENSITY, FRICTION, Body
from caprig.sim.scene.scene import Scene

Line = dict[str, Any]
_SEEDS = (0, 1, 2)
_MOST_TRIES = 80
_PHYSICAL = ("monitor", "skill", "checkpoint", "goal")


@dataclass(frozen=True)
class Shrunk:
    scene: Scene
    seed: int | None
    """One on which it fails; None if the failure did not survive being written down."""
    needs: list[str]
    """What could not be made ordinary without losing the failure."""
    episodes: int


class Shrinker:
    def __init__(
        self, source: str, setup: Setup, found: Episode, failed: Callable[[Episode], bool] = has_failed
    ) -> None:
        assert found.layout
        self._source, self._setup, self._found, self._failed = (
            source,
            setup.for_seed(found.seed),
            found,
            failed,
        )
        entries = {
            name: entry for entry in self._setup.scene.objects for name in entry.names(int(entry.count.max))
        }
        self._bodies = {body.name: (body, entries[body.name]) for body in found.layout.objects}
        self._lines = {name: _pinned(body, entry) for name, (body, entry) in self._bodies.items()}
        self._seed, self._tries = found.seed, 0

    def shrink(self) -> Shrunk:
        """It prefers a seed that the suite plays."""
        for seed in dict.fromkeys((*_SEEDS, self._found.seed)):
            self._seed = seed
            if self._adopt(self._lines):
                break
        else:
            return Shrunk(self._scene(self._lines), None, [], self._tries)
        self._remove_objects()
        needs = []
        for name in list(self._lines):
            for key, value in self._ordinary(name):
                before = self._lines[name][key]
                if value != before and not self._change(name, {key: value}):
                    needs.append((name, f"the {name}'s {key}, {np.round(before, 3).tolist()}"))
        self._remove_objects()
        for digits in (2, 3, 5):
            if self._adopt({name: _rounded(line, digits) for name, line in self._lines.items()}):
                break
        remaining = [need for name, need in needs if name in self._lines]
        return Shrunk(self._scene(self._lines), self._seed, remaining, self._tries)

    def _remove_objects(self) -> None:
        for name in reversed(list(self._lines)):
            self._adopt({other: line for other, line in self._lines.items() if other != name})

    def _ordinary(self, name: str) -> Iterator[tuple[str, Any]]:
        """The middle of each of its ranges."""
        (body, entry), line = self._bodies[name], self._lines[name]
        usual_mass = entry.file_mass or body.solid.model.volume * sum(DENSITY) / 2
        yield (
            "mass",
            round(max((entry.mass.min + entry.mass.max) / 2 if entry.mass else usual_mass, 0.001), 3),
        )
        yield (
            "friction",
            round(sum((entry.friction.min, entry.friction.max) if entry.friction else FRICTION) / 2, 2),
        )
        if "yaw" in line and not entry.yaw:
            yield "yaw", 0.0
        if len(line["position"]) == 2:
            if "size" in line:
                yield "size", [round(e.nearest((e.min + e.max) / 2), 4) for e in entry.extents]
            if not entry.position:
                centre = (entry.region or self._setup.cell.work_area).centre
                yield "position", ((centre + line["position"]) / 2).tolist()

    def _change(self, name: str, keys: Line) -> bool:
        """A scene that cannot be laid out says nothing about the change, so it counts as harmless."""
        return self._adopt(self._lines | {name: self._lines[name] | keys}) is not False

    def _adopt(self, lines: dict[str, Line]) -> bool | None:
        """Whether it still fails as it did; None if that could not be tried."""
        if self._tries >= _MOST_TRIES:
            return None
        try:
            episode = rehearse(self._source, replace(self._setup, scene=self._scene(lines)), self._seed)
        except (InputError, GoalError, ValidationError):
            return None
        self._tries += 1
        if episode.met_at_start or not self._failed(episode) or not _fails_alike(episode, self._found):
            return False
        self._lines = lines
        return True

    def _scene(self, lines: dict[str, Line]) -> Scene:
        task = {"instruction": self._setup.scene.instruction, "goal": self._setup.goal}
        return Scene.model_validate(
            {**task, "given": self._setup.scene.given, "objects": list(lines.values())}
        )


def _fails_alike(first: Episode, second: Episode) -> bool:
    """A slip may end a program at one line or the next. An object that is gone ends it in an exception."""
    if first.failure is None or second.failure is None:
        return first.failure is second.failure
    if first.failure.kind in _PHYSICAL:
        return second.failure.kind in _PHYSICAL
    return (first.failure.kind, first.failure.line) == (second.failure.kind, second.failure.line)


def _pinned(body: Body, entry: Entry) -> Line:
    solid = body.solid
    angles = Rotation.from_matrix(solid.rotation).as_euler("xyz", suppress_warnings=True).tolist()
    return {
        "name": body.name,
        "kind": body.kind,
        "color": body.color,
        **entry.model_dump(mode="json", include={"shape", "fixed", "slots", "file"}, exclude_defaults=True),
        **({"size": list(solid.size)} if entry.size or entry.scale else {}),
        "position": solid.position[: 2 if solid.bottom < 1e-6 else 3].tolist(),
        **({"rpy": angles} if solid.tilt > 1e-6 else {"yaw": angles[2]}),
        "mass": body.mass,
        "friction": body.friction,
        **joint_keys(solid.model),
        **({"resistance": body.resistance} if body.resistance else {}),
        **({"fixed": entry.fixed} if entry.file else {}),
    }


def _rounded(line: Line, digits: int) -> Line:
    places = {"position": digits if len(line["position"]) == 2 else 4, "size": digits + 1, "yaw": digits - 1}
    places |= {"mass": digits + 1, "friction": digits}
    return line | {key: np.round(line[key], count).tolist() for key, count in places.items() if key in line}
