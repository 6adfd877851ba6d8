"""`caprig calibrate --dynamics`, and the effort monitor that it sets up."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import panda_pushes
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from live_rig import cell_file

from caprig.monitors.calibration.cell_text import with_dynamics
from caprig.monitors.calibration.excitation import excitation
from caprig.monitors.calibration.joint_log import read_joint_log
from caprig.robot.errors import InputError
from caprig.robot.io.plain_yaml import plain_yaml
from caprig.robot.model.cell import load_cell
from caprig.robot.model.dynamics import IdentifiedDynamics
from caprig.robot.model.spec import PALM
from caprig.robot.safety.gate import Gate
from caprig.sim.engines.open import open_world
from caprig.sim.scene.layout import Layout
from caprig.sim.sensors.sensing import draw_sensing

HEADER = ["time", *(f"{kind}{k}" for kind in ("position", "velocity", "torque") for k in range(1, 8))]
ROW = ",".join(["0.5"] * 22)


def log_of(states):
    rows = [",".join(f"{v:.5f}" for v in (s.time, *s.positions, *s.velocities, *s.efforts)) for s in states]
    return "\n".join([",".join(HEADER), *rows])


@pytest.fixture(scope="module")
def recorded():
    """The gated motion on a simulated FR3 whose hand is 0.4 kg too heavy, and its true friction."""
    cell = load_cell(cell_file("fr3"))
    world, states = open_world("mujoco", cell, Layout(3, (), replace(draw_sensing(3), effort_gain=1.0))), []
    world.model.body_mass[world.model.body(PALM).id] += 0.4
    for move in excitation(cell, world.state()):
        Gate(world, cell).follow(move, lambda: states.append(world.state()))
    return states, world.model.dof_frictionloss[:7]


@pytest.mark.slow
def test_friction_and_load_are_found_and_written_into_the_cell(caprig, recorded):
    states, friction = recorded
    Path("log.csv").write_text(log_of(states))
    Path("cell.yaml").write_text(before := cell_file("fr3").read_text())
    result = caprig("calibrate", "--cell", "cell.yaml", "--dynamics", "log.csv", "--json")
    assert result.code == 0, result.err
    cell = load_cell("cell.yaml")
    assert cell.dynamics.friction == pytest.approx(friction, abs=0.12)
    assert cell.dynamics.loads[-1][0] == pytest.approx(0.4, abs=0.15)
    assert Path("cell.yaml").read_text().startswith(before.rstrip())
    assert Path("cell.yaml.1.bak").read_text() == before
    assert panda_pushes.alarms(cell, states) == []
    program = 'put("red block", on("blue block"))'
    episodes = caprig(
        "run", "policy.py", "--scene", "two.yaml", "--cell", "cell.yaml", "--seeds", "1", program=program
    )
    assert episodes.code == 0, episodes.out


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda states: states[:100], "the fit needs 4 s"),
        (
            lambda states: [replace(s, velocities=s.velocities * (1, 1, 1, 1, 1, 1, 0)) for s in states],
            "not fr3_joint7",
        ),
        (lambda states: [replace(s, positions=np.degrees(s.positions)) for s in states], "not in radians"),
        (
            lambda states: [replace(s, efforts=s.efforts + 9 * (3 < s.time < 4)) for s in states[:400]],
            "touch something",
        ),
    ],
)
def test_readings_that_cannot_serve_change_nothing(caprig, recorded, spoil, cause):
    Path("log.csv").write_text(log_of(spoil(recorded[0])))
    Path("cell.yaml").write_text(before := cell_file("fr3").read_text())
    result = caprig("calibrate", "--cell", "cell.yaml", "--dynamics", "log.csv")
    assert (result.code, cause in " ".join(result.err.split())) == (2, True), result.err
    assert Path("cell.yaml").read_text() == before


@pytest.mark.parametrize(
    "text", ["a: 1  # mine\r\nb:\r\n  - 2  # too\r\n# end\r\n", "{a: 1, b: [2]}", "a: 1\nb: [2]"]
)
def test_calibrating_again_replaces_the_dynamics_and_nothing_else(text):
    def dynamics(value):
        same = dict.fromkeys(("friction", "damping", "rotor", "offset", "thresholds"), (value,))
        return IdentifiedDynamics(loads=[[value] * 4], **same)

    twice = with_dynamics(with_dynamics(text, dynamics(1.0)), dynamics(2.0))
    assert twice == with_dynamics(text, dynamics(2.0))
    data, _ = plain_yaml(twice.replace("\r", ""))
    assert (data["a"], data["b"], data["dynamics"]["friction"]) == ("1", ["2"], ["2.0"])
    assert twice.count("#") == text.count("#")


def test_a_log_as_a_spreadsheet_saves_it(tmp_path):
    header = ";".join(name.replace("torque", "Effort ").title() for name in HEADER[::-1])
    row = ";".join(map(str, np.arange(22)[::-1] / 10))
    (path := tmp_path / "log.csv").write_bytes(
        f"\ufeffMy arm\r\n{header};note\r\n\r\n{row};fine\r\n".encode()
    )
    (state,) = read_joint_log(path, 7)
    assert (state.time, state.positions[0], state.velocities[0], state.efforts[-1]) == (0, 0.1, 0.8, 2.1)


@settings(max_examples=100)
@given(st.integers(0, 400), st.integers(0, 5), st.text(max_size=4))
def test_any_edit_of_a_log_is_read_or_refused(tmp_path_factory, at, length, new):
    text, path = f"{','.join(HEADER)}\n{ROW}\n{ROW}\n", tmp_path_factory.getbasetemp() / "edited.csv"
    path.write_text(text[:at] + new + text[at + length :])
    try:
        assert all(np.isfinite(state.efforts).all() for state in read_joint_log(path, 7))
    except InputError as error:
        assert "edited.csv" in str(error)


@pytest.mark.rgbd
def test_a_real_panda_raises_no_alarm_and_pushes_are_felt():
    if not panda_pushes.LOG.exists():
        pytest.skip("needs ../shared/panda_log")
    cell, unseen = panda_pushes.fitted()
    assert panda_pushes.alarms(cell, unseen) == []
    assert np.isfinite(panda_pushes.delays(cell, unseen, 200)).mean() >= 0.95
