"""What both environments share: their task, their seeds, and progress on true state."""

from pathlib import Path

import numpy as np

from caprig.cap.library.folder import find_library
from caprig.cap.rehearsal.coverage import require_view
from caprig.cap.rehearsal.goals import BoundGoal
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import find_scene
from caprig.monitors.conditions.judge import Judge
from caprig.monitors.temporal.progress import share_met
from caprig.robot.errors import InputError, suggest
from caprig.robot.model.cell import load_cell
from caprig.robot.objects.world_state import WorldState
from caprig.sim.engines.names import ENGINES, Engine
from caprig.sim.seeds import LAST_FIRST_SEED


def setup_of(
    scene: str | Path, cell: str | Path, arm: str | None, engine: Engine, skills: str | Path | None = None
) -> Setup:
    own, place = find_scene(str(scene)), load_cell(cell)
    require_view(place)
    if own.goal is None:
        raise InputError(f"The scene {scene} has no goal, so there is nothing to reward.")
    if engine not in ENGINES:
        raise InputError(f"{engine!r} is not an engine. {suggest(engine, ENGINES)}")
    return Setup(
        own, place.with_arm(arm) if arm else place, own.goal, engine=engine, library=find_library(skills)
    )


def layout_seed(given: int | None, rng: np.random.Generator) -> int:
    """A seed that is given to `reset` lays out what `caprig run --first-seed` does."""
    return int(rng.integers(LAST_FIRST_SEED)) if given is None else given


def progress(goal: BoundGoal, truth: WorldState) -> float:
    """The share that is met, of the goal's parts that were not at the start; below 0 if more were undone."""
    before = share_met(goal.condition, Judge(goal.start, goal.work_area))
    now = share_met(goal.on(truth), Judge(truth, goal.work_area))
    return 1.0 if now == 1 else (now - before) / (1 - before) if before < 1 else now - 1
