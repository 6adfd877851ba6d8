"""What the benchmarks share. Import it before numpy, whose threads would only cost."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

from pathlib import Path

from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.model.cell import built_in_cell
from caprig.sim.scene.scene import Scene, load_scene

EXAMPLES = Path(__file__).parents[1] / "examples"
YCB = Path(__file__).resolve().parents[2] / "shared" / "ycb"
JOBS = os.cpu_count() or 1


def example(name, **options):
    """The program and the set-up of a task in examples/, or of a pick and place among four or five scans."""
    if name in ("scans", "five_scans"):
        masses = {"tomato_soup_can": 0.349, "bowl": 0.147, "banana": 0.066, "mug": 0.118}
        masses |= {"lemon": 0.029} if name == "five_scans" else {}
        objects = [
            {"name": scan.replace("_", " "), "file": str(YCB / scan / "textured.obj"), "mass": mass}
            for scan, mass in masses.items()
        ]
        scene, goal = Scene.model_validate({"objects": objects}), 'is_at("tomato soup can", inside("bowl"))'
        return 'put("tomato soup can", inside("bowl"))', Setup(scene, built_in_cell(), goal, **options)
    scene = load_scene(EXAMPLES / "scenes" / f"{name}.yaml")
    source = (EXAMPLES / "policies" / f"{name}.py").read_text()
    return source, Setup(scene, built_in_cell(), scene.goal, **options)


def episodes(source, setup, seeds):
    with Rehearser(setup, JOBS) as rehearser:
        yield from rehearser.episodes(source, seeds)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    row(*cells)
    print("|" + "---|" * len(cells))


class Quiet:
    """An observer of the repair loop."""

    def writing(self, number): ...
    def trying(self, number, source): ...
    def failed(self, report): ...
    def rehearsing(self, episodes, count, label):
        return episodes
