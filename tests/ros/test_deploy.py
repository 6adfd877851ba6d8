import json

import numpy as np
import pytest
from live_rig import EXECUTOR, SCENE, SIM
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

from caprig.robot.ros import names

pytestmark = pytest.mark.ros


def completes(cell):
    cell.start(EXECUTOR)
    assert cell.is_asking(), cell.output(EXECUTOR)
    assert (cell.truth()["goals"], cell.entries("armed")) == (0, [])
    while cell.give_go():
        pass
    assert cell.exit_code(EXECUTOR) == 0, cell.output(EXECUTOR)
    truth = cell.truth()
    assert truth["success"]
    assert truth["most_held"] < 0.55
    assert cell.entries()[-1]["event"] == "disarmed"
    return json.loads((cell.folder / "out/result.json").read_text())


def never_starts(cell, code, *words):
    assert cell.exit_code(EXECUTOR) == code
    assert all(word in cell.output(EXECUTOR) for word in words), cell.output(EXECUTOR)
    assert cell.truth()["goals"] == 0


def test_a_program_certified_in_mujoco_completes_on_the_pybullet_cell_and_is_recorded(deploy):
    cell = deploy(engine="pybullet")
    result = completes(cell)
    assert (result["episode"]["verdict"], result["episode"]["alarms"], len(result["rehearsals"])) == (
        "pass",
        [],
        5,
    )
    assert "written by the scene file's author.\nThe arm will run" in cell.output(EXECUTOR)
    topics = {}
    with (cell.folder / "out/recording/recording.mcap").open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        assert reader.get_header().profile == "ros2"
        for _, channel, _, message in reader.iter_decoded_messages():
            topics.setdefault(channel.topic, []).append(message)
    assert np.allclose(topics["/joint_states"][-1].position[:7], cell.truth()["positions"], atol=0.002)
    assert 600 < np.median(np.frombuffer(topics["/camera/depth"][0].data, "<u2")) < 1200
    assert len(topics["/camera/color/compressed"]) > 3 * result["episode"]["sim_seconds"]
    assert any(entry.msg.startswith("put(red block") for entry in topics["/caprig/log"])
    assert {"tool", "camera", "red_block"} <= {
        t.child_frame_id for tf in topics["/tf"] for t in tf.transforms
    }
    assert not (cell.folder / "out/failure.yaml").exists()


def test_trials_each_get_a_go_and_a_look_and_their_rate_is_reported(deploy):
    cell = deploy(trials=2)
    cell.start_in_a_hurry()
    assert cell.give_go(), cell.output(EXECUTOR)
    cell.until(lambda: cell.truth()["goals"] >= 2)
    cell.call(names.STOP)
    assert cell.is_asking()
    assert "Set the table up for trial 2 of 2. The gate has stopped" in cell.output(EXECUTOR)
    assert cell.call(names.RESET).success
    while cell.give_go():
        pass
    said, result = cell.output(EXECUTOR), json.loads((cell.folder / "out/result.json").read_text())
    assert (cell.exit_code(EXECUTOR), said.count("Seen:"), cell.truth()["success"]) == (1, 2, True), said
    assert "Real rate: 1 of 2 (50%; 95% interval 1% to 99%)" in said
    assert "Certified rate: 4 of 4" in said
    assert [trial["episode"]["passed"] for trial in result["trials"]] == [False, True]
    assert (cell.folder / "out/trial-001/failure.yaml").exists()


def test_a_table_outside_the_certificate_is_refused(deploy, tmp_path):
    (scene := tmp_path / "more.yaml").write_text(
        SCENE.read_text() + "  - {name: pink block, shape: box, size: 0.04}\n"
    )
    cell = deploy(scene=scene)
    cell.start(EXECUTOR)
    never_starts(cell, 1, "not one that the program was certified for", "pink")


@pytest.mark.sample(0)
def test_a_table_that_changes_before_the_go_is_refused(deploy):
    cell = deploy()
    cell.start_in_a_hurry()
    assert cell.is_asking()
    cell.restart(SIM, "--seed=7")
    assert cell.give_go()
    never_starts(cell, 1, "has changed since the rehearsal")
