"""Reading a mesh file through trimesh, and noting the other files that it uses."""

import io
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from caprig.robot.assets.patches import Patch
from caprig.robot.geometry.mesh import Colors, hull_mesh
from caprig.robot.io.bounds import require_readable

MESH_SUFFIXES = (".obj", ".stl", ".ply", ".glb", ".gltf", ".dae")
MAX_FILE_BYTES = 20_000_000
_NUMERIC = ("v ", "vt ", "vn ", "f ")
_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff", ".webp")


class AssetError(ValueError):
    """The message names the file and the cause."""


@dataclass
class Sources:
    """The files that reading an asset came upon."""

    found: list[Path] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    """A sentence about each material or texture that could not be had."""

    def read(self, path: Path) -> bytes:
        require_readable(path)
        try:
            if not path.is_file():
                raise AssetError(f"there is no file {path}")
            if path.stat().st_size > MAX_FILE_BYTES:
                limit = MAX_FILE_BYTES // 1_000_000
                raise AssetError(f"{path} is larger than the limit of {limit} MB. Simplify it")
            content = path.read_bytes()
        except OSError as error:
            raise AssetError(f"cannot read {path}: {error.strerror}") from error
        if path not in self.found:
            self.found.append(path)
        return content


class _SideFiles:
    """Stands in for trimesh's resolver, which passes over a missing texture in silence."""

    def __init__(self, mesh: Path, sources: Sources) -> None:
        self._mesh, self._sources, self._folders = mesh, sources, [mesh.parent]

    def get(self, name: str) -> bytes:
        # Exporters write Windows paths, the author's own folders, and options in front of the name.
        given = name.strip().replace("\\", "/").removeprefix("file://")
        spellings = [given, Path(given).name, *given.split()[-1:]]
        places = (folder / spelling for spelling in spellings for folder in self._folders)
        path = next((place for place in places if place.is_file()), None)
        if path is None:
            self._sources.lost.append(f"{self._mesh.name} needs {given}, which is not in {self._mesh.parent}")
            raise FileNotFoundError(name)
        self._folders.append(path.parent)
        try:
            content = self._sources.read(path)
            if path.suffix.lower() in _PICTURES:
                read_image(content, path)
        except AssetError as error:
            self._sources.lost.append(str(error))
            raise FileNotFoundError(name) from error
        return content

    __getitem__ = get


def read_image(content: bytes, path: Path) -> Colors:
    from PIL import Image

    try:
        return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise AssetError(f"the texture {path} is not a picture that can be read") from error


def read_mesh(path: Path, sources: Sources, with_colors: bool = True) -> list[Patch]:
    """In the file's own frame. A COLLADA file says what its unit is; any other is taken as it is."""
    import trimesh

    suffix, content = path.suffix.lower(), sources.read(path)
    if suffix not in MESH_SUFFIXES:
        raise AssetError(f"{path} is not an OBJ, STL, PLY, GLB or DAE mesh")
    resolver: Any = _SideFiles(path, sources if with_colors else Sources())
    options: dict[str, Any] = {"split_objects": True} if suffix == ".obj" else {}
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            if suffix == ".obj" or (suffix == ".stl" and content.isascii()):
                content = "\n".join(_with_absolute_indices(_tidied(content))).encode()
            scene = trimesh.load_scene(io.BytesIO(content), suffix[1:], resolver, process=False, **options)
            placed = (scene.graph[node] for node in scene.graph.nodes_geometry)
            patches = [
                _patch(mesh).moved(_unit(mesh, suffix) @ T_file_mesh)
                for T_file_mesh, name in placed
                if isinstance(mesh := scene.geometry[name], trimesh.Trimesh) and len(mesh.faces)
            ]
            clouds = [cloud for cloud in scene.geometry.values() if isinstance(cloud, trimesh.PointCloud)]
            # An OBJ file of bare vertices stands for their hull, as it does in MuJoCo.
            for hull in (hull_mesh(np.array(cloud.vertices)) for cloud in clouds if suffix == ".obj"):
                patches.append(Patch(hull.vertices, hull.faces))
    except Exception as error:
        # trimesh raises whatever its parsers happen to meet.
        cause = "; ".join(sources.lost) or str(error) or type(error).__name__
        raise AssetError(f"{path} is damaged, or is no {suffix[1:].upper()} file ({cause:.200})") from error
    if not patches:
        raise AssetError(f"{path} has no triangles: it is empty, damaged or only points")
    if not all(np.isfinite(patch.vertices).all() for patch in patches):
        raise AssetError(f"{path} is damaged: a vertex is not a finite number")
    return patches


def _tidied(text: bytes) -> list[str]:
    """trimesh finds a line by its very first letter, and guesses at an encoding that is not UTF-8."""
    lines = text.decode("utf-8-sig", errors="replace").replace("\t", " ").splitlines()
    # A name may have a # in it, as 3ds Max's materials do.
    lines = [line.partition("#")[0] if line.lstrip().startswith(_NUMERIC) else line for line in lines]
    kept = "\n".join(line.strip() for line in lines if not line.lstrip().startswith("#"))
    return kept.replace("\\\n", " ").split("\n")


def _with_absolute_indices(lines: Iterable[str]) -> Iterator[str]:
    """In OBJ a negative index counts back from its own line. trimesh would count from the end of the file."""
    counts = {"v": 0, "vt": 0, "vn": 0}

    def absolute(index: str, count: int) -> str:
        if not index.startswith("-"):
            return index
        if count + int(index) < 0:
            raise ValueError("a face names a vertex that is not there")
        return str(count + int(index) + 1)

    for line in lines:
        keyword, _, rest = line.partition(" ")
        if keyword in counts:
            counts[keyword] += 1
        if keyword == "f" and "-" in rest:
            corners = (corner.split("/") for corner in rest.split())
            yield "f " + " ".join("/".join(map(absolute, one, counts.values())) for one in corners)
        else:
            yield line


def _unit(mesh: Any, suffix: str) -> Any:
    from trimesh.units import unit_conversion

    metres = unit_conversion(mesh.units, "meters") if suffix == ".dae" and mesh.units else 1.0
    return np.diag([metres, metres, metres, 1.0])


def _patch(mesh: Any) -> Patch:
    vertices, faces, visual = np.array(mesh.vertices, float), np.array(mesh.faces, np.int32), mesh.visual
    if (
        vertices.shape[1:] != (3,)
        or faces.shape[1:] != (3,)
        or not 0 <= faces.min() <= faces.max() < len(vertices)
    ):
        raise ValueError("a face names a vertex that is not there")
    if visual.kind == "vertex":
        return Patch(vertices, faces, colors=visual.vertex_colors[faces, :3].mean(axis=1).astype(np.uint8))
    if visual.kind == "face":
        return Patch(vertices, faces, colors=np.array(visual.face_colors[:, :3]))
    if visual.kind != "texture":
        return Patch(vertices, faces)
    material, uv = visual.material, visual.uv
    is_mapped = uv is not None and len(uv) == len(vertices) and np.isfinite(uv).all()
    uv = np.array(uv[:, :2], float) if is_mapped else None
    if hasattr(material, "baseColorFactor"):
        picture, color = material.baseColorTexture, material.baseColorFactor
        tint = 1.0 if color is None else color[:3] / 255
    else:
        picture, color, tint = material.image, material.diffuse if "kd" in material.kwargs else None, 1.0
    # trimesh gives a mesh without a material a tiny gray picture, which came from no file.
    if uv is not None and picture is not None and (picture.format or max(picture.size) > 2):
        return Patch(
            vertices, faces, uv, (np.asarray(picture.convert("RGB")) * np.float32(tint)).astype(np.uint8)
        )
    if (painted := visual.vertex_attributes.get("color")) is not None:
        from trimesh.visual.color import to_rgba

        return Patch(vertices, faces, uv, colors=to_rgba(painted)[faces, :3].mean(axis=1).astype(np.uint8))
    return Patch(vertices, faces, uv, colors=None if color is None else np.array(color[:3], np.uint8))
