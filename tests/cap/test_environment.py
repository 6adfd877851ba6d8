"""The episode runner needs no more of an environment than a robot and a catalogue."""

from dataclasses import dataclass

import pytest
from staging import ON, PUT, two_blocks, world_of

from caprig.cap.rehearsal.episode import EpisodeRunner
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.model.cell import Cell
from caprig.sim.environment import Rollout


class Checked(Rollout):
    def success(self):
        return self.robot.truth()["red block"].rests_on == {"blue block"}


@dataclass
class Foreign:
    cell: Cell
    rollout: type[Rollout]

    def reset(self, seed):
        return self.rollout(world_of(two_blocks(), seed), two_blocks().catalogue())


@pytest.mark.parametrize(
    ("rollout", "program", "success", "passed"),
    [(Checked, PUT, True, True), (Checked, "pass", False, False), (Rollout, "pass", None, False)],
)
def test_its_own_check_grades_or_else_the_verdict_does(cell, rollout, program, success, passed):
    episode = EpisodeRunner(Foreign(cell, rollout), 0, Monitoring("off"), ON).play(program)
    assert (episode.success, episode.passed, episode.objects) == (success, passed, {})
