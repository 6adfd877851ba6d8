import os
import subprocess
import sys

import numpy as np
from numpy.random import default_rng
from scipy.spatial import KDTree

from caprig.monitors.perception.self_filter import Body
from caprig.robot.geometry.transforms import apply, cross
from caprig.robot.model.cell import built_in_cell
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import load_scene
from caprig.sim.sensors.rendering import Renderer
from caprig.sim.world import MujocoWorld

SCRIPT = """
import numpy as np
from caprig.monitors.perception.fitting.scoring import pose_of
print(pose_of(np.full(16, 0.5))[0, 3])
"""


def test_of_several_processes_one_compiles_and_says_so(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "CAPRIG_QUIET_KERNELS": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([sys.executable, "-c", SCRIPT], env=environment, **pipes) for _ in range(3)]
    results = [worker.communicate() for worker in workers]
    assert [out for out, _ in results] == ["0.5\n"] * 3
    assert sum("compiling" in err for _, err in results) == 1


def test_a_kernel_is_compiled_again_when_one_that_it_calls_from_another_file_changes(tmp_path):
    head = "from caprig.robot.kernels import inlined, kernel\n"
    (tmp_path / "outer.py").write_text(f"{head}import inner\n@kernel\ndef f(): return inner.g()\n")
    for value in ("1", "22"):
        (tmp_path / "inner.py").write_text(f"{head}@inlined\ndef g(): return {value}\n")
        command = [sys.executable, "-c", "import outer; print(outer.f())"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == value


def test_checking_a_program_loads_no_simulator_and_no_compiler(tmp_path):
    (tmp_path / "policy.py").write_text("home()\n")
    script = (
        "import sys; from caprig.cap.cli.main import main; main(['check', 'policy.py']); "
        "print({'cv2', 'mujoco', 'numba', 'scipy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.splitlines() == ["policy.py: no problems found", "set()"]


def test_redrawing_what_moved_gives_the_picture_of_drawing_everything():
    world, rng = (
        MujocoWorld(cell := built_in_cell(), draw_layout(load_scene("default"), cell, 0)),
        default_rng(0),
    )
    visuals, view = world.camera.visuals, cell.camera
    poses, renderer = visuals.poses(world.posed(0)), Renderer(visuals, view.intrinsics)
    for _ in range(25):
        poses, moves = poses.copy(), (rng.random(len(poses)) < 0.1) & ~visuals.is_ground
        poses[moves, :3, 3] += rng.normal(0, 0.05, (moves.sum(), 3))
        fresh = Renderer(visuals, view.intrinsics).render(poses, view.T_base_camera)
        assert np.array_equal(renderer.render(poses, view.T_base_camera).nearness, fresh.nearness)


def test_the_arm_covers_its_own_vertices_and_nothing_far_from_them():
    world = MujocoWorld(cell := built_in_cell(), draw_layout(load_scene("default"), cell, 0))
    visuals = world.camera.visuals
    poses, body = visuals.poses(world.posed(0)), Body(cell)
    vertices = np.vstack(
        [
            apply(poses[item], visuals.vertices[visuals.starts[item] : visuals.starts[item + 1]])
            for item in np.flatnonzero(visuals.is_robot)
        ]
    )
    assert body.covers(vertices, world.state(), 0.001).all()
    points = default_rng(0).uniform((-0.5, -0.5, 0.05), (0.8, 0.5, 1.0), (2000, 3))
    assert not body.covers(points[KDTree(vertices).query(points)[0] > 0.15], world.state(), 0.001).any()


def test_cross_is_numpys():
    a, b = default_rng(0).normal(size=(2, 5, 4, 3))
    assert np.allclose(cross(a, b), np.cross(a, b)) and np.allclose(cross(a, b[0, 0]), np.cross(a, b[0, 0]))
