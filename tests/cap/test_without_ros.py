import importlib.util

import pytest
from launching import declared_nodes
from live_rig import EXECUTOR, GATE, SIM, cell_file

from caprig.cap.cli.main import main

no_ros = pytest.mark.skipif(importlib.util.find_spec("rclpy") is not None, reason="ROS is installed")


@no_ros
@pytest.mark.parametrize("words", [["doctor"], ["jog", "home"], ["calibrate"], ["perceive"]], ids=" ".join)
def test_commands_that_need_ros_say_what_to_install(words, capsys, monkeypatch):
    monkeypatch.delenv("ROS_DISTRO", raising=False)
    assert main([*words, "--cell", str(cell_file("ur5e"))]) == 2
    assert "apt install" in capsys.readouterr().err


def test_the_board_is_printed_without_ros(tmp_path):
    assert main(["calibrate", "--board", str(tmp_path / "board.pdf")]) == 0
    assert (tmp_path / "board.pdf").read_bytes().startswith(b"%PDF")


def test_a_folder_without_a_certificate_is_refused(tmp_path, capsys):
    assert main(["deploy", str(tmp_path)]) == 1
    assert "no certificate" in capsys.readouterr().err


def test_the_real_cell_gets_the_same_nodes_as_the_simulated_one():
    arguments = {"cell": "my cell.yaml", "program": "runs/one"}
    real, simulated = (declared_nodes(file, **arguments) for file in ("cell.launch.xml", "sim.launch.xml"))
    assert {name: node.words for name, node in simulated.items() if name != SIM} == {
        name: real[name].words for name in (GATE, EXECUTOR)
    }
    assert "--speed=reduced" in real[GATE].words
    assert list(declared_nodes("cell.launch.xml", cell="cell.yaml")) == [GATE]
