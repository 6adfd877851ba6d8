"""What is kept of a skill's verification, in `verified/NAME.json` beside its file."""

from typing import Any

from pydantic import NonNegativeInt

from caprig.cap.program.library import Library
from caprig.cap.program.source import fingerprint
from caprig.robot.io.documents import Record, Version
from caprig.robot.model.fingerprint import digest
from caprig.sim.engines.names import Engine


class Usage(Record):
    """One way to call a skill in a scene. Trials are drawn to be like it."""

    arguments: dict[str, Any]
    """As `caprig.skills.api.postconditions` encodes them. Those left out take their defaults."""
    held: str | None = None
    """The object that was in the gripper."""


class Trial(Record):
    seed: NonNegativeInt
    call: str
    objects: tuple[str, ...]
    passed: bool
    failure: str | None = None


class Role(Record):
    """What the trials showed of one parameter."""

    kinds: tuple[str, ...] = ()
    moved: bool = False


class Evidence(Record):
    """The trials that were drawn from one scene."""

    time: str
    caprig: str
    arm: str
    engine: Engine
    scene: str
    """As a scene file."""
    usages: tuple[Usage, ...]
    trials: tuple[Trial, ...]
    roles: dict[str, Role]

    @property
    def passes(self) -> int:
        return sum(trial.passed for trial in self.trials)

    def __str__(self) -> str:
        calls = len({trial.call for trial in self.trials})
        return f"{self.passes} of {len(self.trials)} trials, with {calls} different call{'s' * (calls != 1)}"


class SkillRecord(Record):
    version: Version = 1
    skill: str
    code: str
    """The hash of the skill and of all that it uses."""
    scenes: tuple[Evidence, ...]
    revoked: str | None = None
    """Why it failed when it was verified again."""


def code_of(name: str, library: Library) -> str:
    """Comments, docstrings and layout do not count, since they cannot change what it does."""
    bundle = library.bundle_of(name)
    return digest([sorted(map(fingerprint, bundle.modules.values())), len(bundle.problems)])
