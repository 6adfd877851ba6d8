import json
import os
import secrets
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from staging import block
from suite_tasks import HALF_THE_TIME, write_task

from caprig.robot.model.profile import ARMS

pytestmark = pytest.mark.ray

# Only loopback; and every process that Ray starts ends with the script.
NAMESPACES = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ray")


@pytest.fixture(scope="module")
def seen(folder):
    if not shutil.which("unshare") or subprocess.run([*NAMESPACES, "true"], check=False).returncode:
        pytest.skip("needs user namespaces")
    files = folder / "files"
    write_task(files / "flaky", HALF_THE_TIME)
    rock = {"name": "gray rock", "shape": "mesh", "file": "rock.obj"}
    drawn = {"variables": {"other": ["green", "pink"]}}
    write_task(files / "mesh", objects=[block("red"), block("blue"), block("$other"), rock], **drawn)
    corners = product((-0.02, 0.02), repeat=3)
    faces = "1 2 4 3/5 7 8 6/1 5 6 2/3 4 8 7/1 3 7 5/2 6 8 4".split("/")  # noqa: SIM905
    lines = [f"v {x} {y} {z}" for x, y, z in corners] + [f"f {face}" for face in faces]
    (files / "rock.obj").write_text("\n".join(lines))
    shutil.copy(ARMS / "fr3.urdf", files)
    shutil.copy(ARMS / "fr3.yaml", files / "arm.yaml")
    done = subprocess.run(
        [*NAMESPACES, sys.executable, Path(__file__).with_name("two_nodes.py")],
        cwd=folder,
        env=os.environ
        | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)},
        stdout=subprocess.PIPE,
        timeout=900,
        check=True,
    )
    return json.loads(done.stdout)


def test_the_suite_is_the_same_though_a_node_is_killed(seen):
    assert 0 < seen["done at the kill"] < 16 and seen["ray suite"] == seen["local suite"]
    flaky, mesh = json.loads(seen["ray suite"]["out"])["tasks"]
    assert 0 < flaky["rate"]["successes"] < 8 and mesh["rate"]["successes"] and not mesh["errors"]


def test_a_run_has_the_same_traces(seen, folder):
    assert seen["ray run"] == seen["local run"] and seen["ray run"]["code"] == 0
    local, remote = ((folder / name / "traces/seed-1.json").read_text() for name in ("local", "remote"))
    assert local == remote


@pytest.mark.parametrize(
    ("case", "code", "words"),
    [
        ("other version", 2, "has caprig 0.0.1"),
        ("no cluster", 3, "No Ray cluster"),
        ("wrong token", 3, "Cannot join"),
        ("no address", 2, "HOST:PORT"),
    ],
)
def test_what_cannot_work_is_refused(seen, case, code, words):
    assert seen[case]["code"] == code and words in seen[case]["out"]
