"""What certificate.json holds."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt

from caprig.cap.certify.sampling import cross_check_demand, error_share
from caprig.cap.rehearsal.rates import Rate
from caprig.robot.io.documents import Record
from caprig.robot.model.fingerprint import digest
from caprig.sim.engines.names import Engine

FORMAT_VERSION = 2
Share = Annotated[float, Field(gt=0, lt=1)]
Count = Annotated[int, Field(gt=0, le=10**9)]


def _known_version(version: int) -> int:
    if not 1 <= version <= FORMAT_VERSION:
        known = f"this caprig reads versions 1 to {FORMAT_VERSION}"
        raise ValueError(f"{known}, not {version}; a newer file needs a newer caprig")
    return version


class Sample(Record):
    """Its seeds run on from the first."""

    engine: Engine
    first_seed: NonNegativeInt
    episodes: Count
    needed: Count
    successes: NonNegativeInt


class Origin(Record):
    """Where the cell and the user's skills came from: the names of built-ins, or full paths."""

    cell: str | None = None
    arm: str | None = None
    skills: str | None = None


class Certificate(Record):
    version: Annotated[int, AfterValidator(_known_version)] = FORMAT_VERSION
    caprig: str
    issued: str
    goal: str
    goal_is_the_scenes: bool
    goal_author: str = "someone whom this certificate does not name"
    """In words, to follow "written by". Version 1 did not record it."""
    catalogue: bool
    origin: Origin
    min_success: Share
    confidence: Share
    attempt: Count
    lower_bound: float
    rehearsal: Sample
    cross_check: Sample
    hashes: dict[str, str]
    evidence: str
    """The hash of the episodes' file."""
    seal: str = ""
    """The hash of all the rest."""

    def sealed(self) -> "Certificate":
        content = self.model_dump(mode="json", exclude={"seal"})
        if self.version == 1:
            # Its seal was made without these.
            del content["goal_author"]
            if self.origin.skills is None:
                del content["origin"]["skills"]
        return self.model_copy(update={"seal": digest(content)})

    def shortfalls(self) -> Iterator[str]:
        """The ways in which its figures do not bear out its claim."""
        main, cross = self.rehearsal, self.cross_check
        if main.successes > main.episodes or cross.successes > cross.episodes:
            yield "it counts more successes than episodes"
            return
        bound = Rate(main.successes, main.episodes).lower_bound(error_share(self.confidence, self.attempt))
        if bound < max(self.min_success, self.lower_bound - 1e-9):
            yield f"{main.successes} of {main.episodes} gives a bound of only {bound:.4f}"
        demand = cross_check_demand(self.min_success)
        if cross.episodes != demand.episodes or cross.successes < demand.needed:
            yield f"the cross-check needs {demand.needed} of {demand.episodes}"

    def __str__(self) -> str:
        main, cross = self.rehearsal, self.cross_check
        return (
            f"succeeds at least {int(1000 * self.lower_bound) / 10:g}% of the time in simulation, with "
            f"{100 * self.confidence:g}% confidence ({main.successes} of {main.episodes} at attempt "
            f"{self.attempt}; {cross.successes} of {cross.episodes} in PyBullet)"
        )
