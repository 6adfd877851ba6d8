"""The arm stops. benchmarks/matrices has every victim and fault."""

import re
import signal

import numpy as np
import pytest
from live_rig import EXECUTOR, GATE, cell_file

from caprig.robot.model.cell import load_cell
from caprig.robot.ros import names
from caprig.sim.scene.scene import load_scene

pytestmark = pytest.mark.ros
CAUSES = {
    "freeze-joints": "joint readings",
    "lose-camera": "camera",
    "reject": "rejected",
    "hang": "tracking|effort",
    "early-success": "reported success",
    "error": "the robot has an error",
}


def stays_stopped(cell, since, within, smoothly=True):
    cell.pause(within + 1.5)
    truth = cell.truth()
    assert truth["last_moved"] - since < within
    assert not truth["success"]
    if smoothly:
        assert (
            np.array(truth["hardest_accelerations"]) < load_cell(cell_file("fr3")).arm.max_acceleration
        ).all()


def rules(cell):
    return [entry["refusal"]["rule"] for entry in cell.entries("stopped")]


def test_a_stop_request_latches_and_the_failure_is_kept_as_a_task(moving):
    assert moving.call(names.STOP).success
    stays_stopped(moving, since := moving.clock.time(), within=0.4)
    assert moving.exit_code(EXECUTOR) == 1
    assert "a stop was requested" in moving.output(EXECUTOR)
    assert moving.entries("at rest")
    assert not moving.call(names.ARM).success
    assert moving.call(names.RESET).message == "disarmed"
    stays_stopped(moving, since, within=0.4)
    failure = moving.folder / "out/failure.yaml"
    for entry in load_scene(failure).objects:
        assert np.allclose(
            [axis.min for axis in entry.position], moving.truth()["objects"][entry.name], atol=0.008
        )
    assert moving.command("run", failure.with_suffix(".py"), "--scene", failure, "--seeds", 1)[0] == 0


@pytest.mark.parametrize("victims", [[GATE]], ids=" and ".join)
def test_killed_processes(moving, victims):
    moving.kill(*victims)
    stays_stopped(moving, moving.clock.time(), within=0.7)
    if victims == [EXECUTOR]:
        assert rules(moving) == ["heartbeat"]
    if victims == [GATE]:
        assert moving.exit_code(EXECUTOR) == 1
        assert "gate lost" in moving.output(EXECUTOR)
        goals = moving.truth()["goals"]
        moving.start(GATE)
        moving.until(lambda: len(moving.entries("started")) == 2)
        moving.pause(1.0)
        assert (moving.entries()[-1]["mode"], moving.truth()["goals"]) == ("disarmed", goals)


@pytest.mark.parametrize("victim", [EXECUTOR])
@pytest.mark.sample(0)
def test_ctrl_c(moving, victim):
    moving.processes[victim].send_signal(signal.SIGINT)
    stays_stopped(moving, moving.clock.time(), within=0.5)
    assert moving.exit_code(EXECUTOR) == (130 if victim == EXECUTOR else 1)
    assert rules(moving) == ["disarmed" if victim == EXECUTOR else "shutdown"]
    assert (moving.folder / "out/recording/metadata.yaml").exists()
    assert "Traceback" not in moving.output(victim)


@pytest.mark.parametrize("fault", ["lose-camera"])
@pytest.mark.sample(0)
def test_a_fault_in_mid_motion(moving, fault):
    moving.set(fault=fault)
    stays_stopped(moving, moving.clock.time(), within=0.8, smoothly=fault in ("freeze-joints", "lose-camera"))
    assert moving.exit_code(EXECUTOR) == 1
    assert re.search(CAUSES[fault], moving.output(EXECUTOR)), moving.output(EXECUTOR)
