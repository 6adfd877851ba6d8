"""Two boxes, written as different exporters write OBJ files."""

from itertools import product

import numpy as np
import pytest

from caprig.robot.assets.mesh_reader import AssetError, Sources, read_mesh

CORNERS = np.array(list(product((0, 0.02), repeat=3)))
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
BOXES = (CORNERS, 2 * CORNERS + (0.1, 0, 0))
SPELLINGS = {
    "plain": {},
    "relative": {"relative": True},
    "relative, with uv and normals": {"relative": True, "corner": "{}/-1/-1"},
    "relative, with normals": {"relative": True, "corner": "{}//-1"},
    "relative, in groups": {"relative": True, "group": "g"},
    "relative, on continued lines": {"relative": True, "between": " \\\n"},
    "with colours": {"after_vertex": " 1 0 0"},
    "with weights": {"after_vertex": " 1.0"},
    "with remarks": {"after_vertex": " # a corner", "after_face": " # a side"},
}


def written(relative=False, corner="{}", group="o", between=" ", after_vertex="", after_face=""):
    lines = []
    for number, corners in enumerate(BOXES):
        lines += [f"{group} box{number}", *(f"v {x} {y} {z}{after_vertex}" for x, y, z in corners)]
        lines += ["vt 0.5 0.5", "vn 0 0 1"]
        first = -8 if relative else 8 * number + 1
        for face in [QUADS[0][:3], (QUADS[0][0], *QUADS[0][2:]), *QUADS[1:]]:
            lines.append(f"f {between.join(corner.format(first + index) for index in face)}{after_face}")
    return "\n".join(lines)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_solid(tmp_path, spelling):
    (path := tmp_path / "boxes.obj").write_text(written(**SPELLINGS[spelling]))
    triangles = np.vstack([patch.vertices[patch.faces] for patch in read_mesh(path, Sources())])
    assert len(triangles) == 24
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(0.02**3 + 0.04**3)


def test_a_relative_index_before_the_first_vertex_is_refused(tmp_path):
    (path := tmp_path / "boxes.obj").write_text("v 0 0 0\nv 1 0 0\nf -3 -2 -1\nv 0 1 0\n")
    with pytest.raises(AssetError, match="names a vertex that is not there"):
        read_mesh(path, Sources())
