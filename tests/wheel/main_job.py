"""The main job, by the `caprig` that is installed beside this Python, in the current folder."""

import json
import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from scripted_server import ScriptedServer, code

SCENE = """\
instruction: put the red block on the blue block
goal: is_at("red block", on("blue block"))
objects:
  - {name: red block, shape: box, size: 0.04, position: [0.45, -0.2]}
  - {name: blue block, shape: box, size: 0.05, region: {x: [0.45, 0.55], y: [0.05, 0.15]}}
"""
PUT = 'put("red block", on("blue block"))\n'
WRONG = 'put("red block", beside("blue block", "left"))\n'
RIGHT = 'is_at("red block", beside("blue block", "right"))'
USE = 'from my_skills import cap\n\ncap(find("red block"), find("blue block"))\n'
SKILL = '''\
@skill(ensures=lambda top, base: is_at(top, on(base)))
def cap(top: Object, base: Object) -> None:
    """Put one object on another."""
    put(top, on(base))


cap(find("red block"), find("blue block"))
'''
ONCE = ("--seeds", "1", "--first-seed", "5000", "--jobs", "1")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("ANTHROPIC_")} | {
    "CAPRIG_STATE_DIR": str(Path("state").absolute()),
    "CAPRIG_CACHE": str(Path("cache").absolute()),
}


def caprig(*arguments: str, exit_code: int = 0) -> dict:
    start = time.monotonic()
    command = [Path(sys.executable).with_name("caprig"), *arguments, "--json"]
    result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, timeout=600)
    print(f"{time.monotonic() - start:5.1f} s  caprig {' '.join(arguments)}", flush=True)
    assert result.returncode == exit_code and "Traceback" not in result.stderr, result.stderr
    return json.loads(result.stdout)


def record_frame() -> None:
    import numpy as np
    from PIL import Image

    from caprig.cap.rehearsal.episode import start_world
    from caprig.cap.rehearsal.setup import Setup
    from caprig.robot.model.cell import built_in_cell
    from caprig.sim.scene.scene import load_scene

    frame = start_world(Setup(load_scene("task.yaml"), built_in_cell()), 5000)[0].frame()
    Image.fromarray(frame.color).save("color.png")
    Image.fromarray(np.round(frame.depth * 1000).astype(np.uint16)).save("depth.png")
    lens = frame.intrinsics
    matrix = [lens.fx, 0, lens.cx, 0, lens.fy, lens.cy, 0, 0, 1]
    camera = {"image_width": lens.width, "image_height": lens.height, "camera_matrix": matrix}
    Path("camera.yaml").write_text(json.dumps(camera))


def main() -> None:
    assert Path(find_spec("caprig.cap").origin).is_relative_to(sys.prefix), "caprig is not installed here"
    assert not any(map(find_spec, ("gymnasium", "pybullet", "ray", "torch"))), "an extra is installed"
    files = {"task.yaml": SCENE, "put.py": PUT, "wrong.py": WRONG, "draft.py": SKILL, "use.py": USE}
    for name, text in files.items():
        Path(name).write_text(text)
    task = ("--scene", "task.yaml")

    assert caprig("check", "put.py")["diagnostics"] == []
    if "--brief" in sys.argv:
        # An episode would compile every kernel again.
        return
    caprig("repair", "wrong.py", *task, *ONCE, "--goal", RIGHT, "--rounds", "0", "--out", "repaired")
    assert "right" in Path("repaired/policy.py").read_text()

    caprig("skills", "add", "draft.py", *task, "--seeds", "5", "--jobs", "1")
    assert Path("my_skills/verified/cap.json").is_file()
    run = caprig("run", "use.py", *task, *ONCE, "--seeds", "2", "--jobs", "2", "--out", "run")
    assert [episode["passed"] for episode in run["episodes"]] == [True, True]
    page = Path("run/report.html").read_text()
    assert all(part in page for part in ("<style", "<script", "red block"))
    assert caprig("replay", "run")["identical"]

    record_frame()
    seen = caprig("perceive", "color.png", "depth.png", "--camera", "camera.yaml")["objects"]
    assert {"red", "blue"} <= {thing["color"] for thing in seen}

    caprig("suite", "--task", "block_onto", *ONCE, "--out", "suite")
    assert Path("suite/suite.json").is_file()

    with ScriptedServer(code(PUT)) as server:
        solved = caprig("solve", *task, *ONCE, "--base-url", server.url, "--out", "solved")
    assert solved["solved"] and len(server.requests) == 1

    assert "pip install" in caprig("run", "put.py", *ONCE, "--engine", "pybullet", exit_code=2)["error"]


if __name__ == "__main__":
    main()
