import importlib.util
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest
import yaml
from live_rig import BIN, EXECUTOR, Launched, cell_file, certify
from patient_clock import RealClock, kept_in

from caprig.robot.model.cell import CELLS

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


@pytest.fixture(autouse=True, scope="session")
def _ros():
    if importlib.util.find_spec("rclpy") is None:
        pytest.skip("needs rclpy: run `make test-ros`")
    yield
    # Killed nodes leave their shared memory behind. This frees only what no process holds.
    if tool := shutil.which("fastdds", path=BIN):
        subprocess.run([BIN / "python", tool, "shm", "clean"], capture_output=True, check=False)


@pytest.fixture(scope="session")
def certified(tmp_path_factory):
    """Each claims little, to save episodes."""
    folders = {}

    def folder_for(cell):
        if cell not in folders:
            options = "--min-success", "0.3", "--seeds", "4"
            folders[cell] = certify(tmp_path_factory.mktemp("certify"), cell, *options)
        return folders[cell]

    return folder_for


@pytest.fixture
def launch(tmp_path):
    with ExitStack() as stack:
        clock = RealClock
        if not os.environ.get("CAPRIG_REAL_TIME"):
            clock = stack.enter_context(kept_in(tmp_path / "clock"))
            stack.enter_context(clock.in_charge())
        yield lambda **arguments: stack.enter_context(Launched(tmp_path, clock=clock, **arguments))


@pytest.fixture
def deploy(launch, certified, tmp_path):
    def launched(cell="fr3", **arguments):
        cell = cell_file(cell) if isinstance(cell, str) else cell
        return launch(**{"cell": cell, "program": certified(cell), "out": tmp_path / "out", **arguments})

    return launched


@pytest.fixture
def wrist_cell(tmp_path):
    """The FR3's, with the built-in wrist camera."""
    own, wrist = (yaml.safe_load(path.read_text()) for path in (cell_file("fr3"), CELLS / "wrist.yaml"))
    (path := tmp_path / "wrist cell.yaml").write_text(yaml.safe_dump(own | {"camera": wrist["camera"]}))
    return path


@pytest.fixture
def moving(deploy):
    """In the fastest part of the program's first move."""
    cell = deploy(engine="pybullet")
    cell.start_in_a_hurry()
    assert cell.give_go(), cell.output(EXECUTOR)
    cell.until(lambda: cell.truth()["goals"] >= 8)
    truth = cell.truth()
    assert truth["last_moved"] > truth["time"] - 0.05
    return cell
