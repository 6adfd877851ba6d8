import numpy as np

from caprig.robot.model.cell import built_in_cell
from caprig.sim.sensors.arm_meshes import arm_meshes


def test_an_arms_meshes_are_the_same_from_its_files_the_cache_and_a_damaged_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPRIG_CACHE", str(tmp_path))
    urdf, read = built_in_cell().arm.urdf, arm_meshes.__wrapped__
    first, cached = read(urdf), read(urdf)
    (file,) = (tmp_path / "arms").iterdir()
    file.write_bytes(file.read_bytes()[:1000])
    assert len(first) >= 9 and any(mesh.texture is not None for mesh in first.values())
    for meshes in (cached, read(urdf)):
        np.testing.assert_equal(
            {k: vars(m) for k, m in meshes.items()}, {k: vars(m) for k, m in first.items()}
        )
    assert file.stat().st_size > 1000
