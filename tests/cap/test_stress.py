import json
from pathlib import Path

import numpy as np
import pytest

from caprig.cap.cli.main import main
from caprig.cap.stress.extremes import Extremes
from caprig.sim.scene.scene import load_scene

ROOT = Path(__file__).parents[2]
SCENE = str(ROOT / "examples/scenes/block_on_block.yaml")


@pytest.mark.parametrize(
    "fails",
    [lambda v: v[3] > 0.99, lambda v: v[2] < 0.1 and v[9] > 0.9],
    ids=["one quantity", "two quantities"],
)
def test_a_failure_of_one_in_a_hundred_takes_under_half_as_many_tries(fails):
    counts = []
    for seed in range(8):
        values = np.random.default_rng(seed).random((1500, 40))
        extremes = Extremes([{((str(k // 8),), str(k)): v for k, v in enumerate(row)} for row in values])
        chosen = []
        while not chosen or not fails(values[chosen[-1]]):
            chosen.append(extremes.choose({"0", "1"}))
        assert len(set(chosen)) == len(chosen)
        counts.append(len(chosen))
    assert np.mean(counts) < 50


@pytest.mark.slow
@pytest.mark.sample(0)
def test_a_rare_failure_is_found_shrunk_and_saved_as_a_task_that_the_suite_fails(tmp_path, capsys):
    policy = ROOT / "benchmarks/data/rare/off_the_edge.py"
    assert (
        main(["stress", str(policy), "--scene", SCENE, "--out", str(tmp_path), "--jobs", "1", "--json"]) == 1
    )
    result = json.loads(capsys.readouterr().out)
    assert (result["found"]["failure"]["line"], result["task"]["failures"] >= 5) == (6, True)
    assert [need.split(",")[0] for need in result["task"]["needs"]] == ["the red block's position"]
    assert {entry.name for entry in load_scene(result["task"]["scene"]).objects} == {
        "red block",
        "blue block",
    }
    assert main(["suite", str(tmp_path), "--seeds", "2", "--out", str(tmp_path / "suite")]) == 1
