"""A Franka Hand goes limp after a grasp that ends far from its goal, so the gate grasps again."""

from types import SimpleNamespace

import pytest
from live_rig import cell_file

from caprig.robot.model.cell import load_cell
from caprig.robot.ros.gate.grip import Grip
from caprig.robot.ros.goals import GoalHandle

OBJECT = 0.067


class Hand:
    """Once its fingers are limp, an object that they met off its middle pushes them apart."""

    def __init__(self, rebound):
        self.width, self.presses, self._rebound = 0.078, False, rebound

    def send(self, width, force):
        if OBJECT - width > 0.005:
            self.width, self.presses = OBJECT + self._rebound, False
            return GoalHandle("aborted")
        self.width, self.presses = max(width, OBJECT), width < OBJECT - 0.001
        return GoalHandle("succeeded")


@pytest.mark.parametrize("rebound", [0.0, 0.001, 0.002, 0.0025, 0.004, 0.008])
def test_a_grasp_that_is_reported_as_holding_presses_on_the_object(rebound):
    hand = Hand(rebound)
    grip = Grip(0.0, 60.0, load_cell(cell_file("fr3")), hand, hand.width, 0.0, False)
    for tick in range(1, 300):
        readings = SimpleNamespace(width=hand.width, width_stamp=tick / 100)
        assert grip.step(tick / 100, readings) is None
        if grip.is_done:
            break
    assert grip.is_done and grip.holds and hand.presses
