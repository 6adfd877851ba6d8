"""Rehearsing a program on a copy of the real table, before the arm is allowed to move."""

from collections.abc import Mapping
from dataclasses import replace

from caprig.cap.deploy.envelope import outside_certified
from caprig.cap.deploy.refusal import NotRunError
from caprig.cap.deploy.twin import scene_of
from caprig.cap.rehearsal.batch import rehearse
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.briefs import episode_brief
from caprig.robot.objects.world_state import ObjectState

REHEARSALS = 5
"""Each with other masses, frictions and sensor errors. All must pass."""


def twin_of(seen: Mapping[str, ObjectState], certified: Setup) -> Setup:
    """Raises NotRunError for a table that the certificate does not cover."""
    if reasons := outside_certified(seen, certified):
        raise NotRunError("\n  ".join(["The table is not one that the program was certified for:", *reasons]))
    return replace(certified, scene=scene_of(seen, certified.scene, certified.cell), engine="mujoco")


def rehearse_twin(source: str, twin: Setup) -> list[Episode]:
    """Raises NotRunError unless every rehearsal is flawless."""
    episodes, lead = [], "The program failed its rehearsal on a copy of this table."
    for seed in range(REHEARSALS):
        try:
            episodes.append(episode := rehearse(source, twin, seed))
        except GoalError as error:
            raise NotRunError(f"{lead} {error}") from error
        if episode.failure or not episode.success:
            raise NotRunError(f"{lead}\n{episode_brief(source, episode)}")
        if collisions := [mishap for mishap in episode.mishaps if mishap.kind == "collision"]:
            raise NotRunError(f"{lead} {collisions[0]}")
    return episodes
