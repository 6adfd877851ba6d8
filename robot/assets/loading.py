"""Assets and their object models by file, each read once in a process."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from caprig.robot.assets.asset import Asset
from caprig.robot.assets.household import HOUSEHOLD
from caprig.robot.assets.hull_cache import cached_hulls
from caprig.robot.assets.mesh_reader import MESH_SUFFIXES, AssetError, Sources, read_mesh
from caprig.robot.errors import suggest
from caprig.robot.geometry.mesh import TriangleMesh, hull_mesh
from caprig.robot.geometry.transforms import Array, Vec3, transform, vec2, vec3
from caprig.robot.io.documents import FilePath
from caprig.robot.objects.assembly import Assembly, Link
from caprig.robot.objects.mesh_model import MeshModel, StretchedModel
from caprig.robot.objects.model import ObjectModel

BUILT_IN = "builtin:"
"""In front of a built-in asset's name, which then stands where a path would."""
_DESCRIPTIONS = (".xml", ".mjcf", ".urdf")
_FLAT = 1e-4
"""A thickness, as a share of the length."""
_OFF_THE_SURFACE = 0.003
"""Collision shapes that end farther than this from what is drawn are not what the camera sees."""
_SIZES_KEPT = 128
_Model = TypeVar("_Model", bound=ObjectModel)

_read: dict[Path, tuple[Asset, object]] = {}
"""With the state of its files when it was read. A notebook's process outlives edits to them."""


def _built_in_or_file(given: Any, as_file: ValidatorFunctionWrapHandler) -> Path:
    name = "".join(str(given).lower().split())
    if not name.startswith(BUILT_IN):
        return Path(as_file(given))
    if (thing := name.removeprefix(BUILT_IN)) not in HOUSEHOLD:
        raise ValueError(f"{thing!r:.60} is not a built-in object. {suggest(thing, HOUSEHOLD)}")
    return Path(name)


AssetPath = Annotated[FilePath, WrapValidator(_built_in_or_file)]


def load_asset(file: Path) -> Asset:
    """Raises `AssetError`."""
    if file not in _read or _read[file][1] != _stamps(_read[file][0]):
        asset = _read_asset(file)
        _read[file] = asset, _stamps(asset)
    return _read[file][0]


def _stamps(asset: Asset) -> object:
    # A lost texture may have turned up in a folder since.
    paths = [*asset.files, *(file.parent for file in asset.files if asset.lost)]
    try:
        return [(status.st_mtime_ns, status.st_size) for status in map(Path.stat, paths)]
    except OSError:
        return None


def _read_asset(file: Path) -> Asset:
    if str(file).startswith(BUILT_IN):
        return HOUSEHOLD[str(file).removeprefix(BUILT_IN)]()
    from caprig.robot.assets.topology import oriented

    if file.suffix.lower() in _DESCRIPTIONS:
        from caprig.robot.assets.descriptions import read_description

        asset = read_description(file)
    elif file.suffix.lower() in MESH_SUFFIXES:
        sources = Sources()
        asset = Asset.of(read_mesh(file, sources), sources)
    else:
        raise AssetError(
            f"{file} is not OBJ, STL, PLY, GLB, DAE, MJCF (.xml) or URDF. Convert it to one of them"
        )
    spreads = np.linalg.svd(asset.mesh.vertices - asset.mesh.vertices.mean(axis=0), compute_uv=False)
    if len(spreads) < 3 or not spreads[2] > _FLAT * spreads[0] or not asset.mesh.area_normals.any():
        raise AssetError(f"{file} is flat, so it has no volume to collide with")
    links = (replace(link, asset=replace(link.asset, mesh=oriented(link.asset.mesh))) for link in asset.links)
    return replace(asset, mesh=oriented(asset.mesh), links=tuple(links))


@dataclass(frozen=True, eq=False, kw_only=True)
class AssetModel(MeshModel):
    """It is pickled as its file and size, and decomposed only when something collides with it."""

    file: Path
    asset: Asset
    is_bare: bool
    link: int | None = None
    """Which of its file's links it is, if not all of them."""

    @cached_property
    def hulls(self) -> tuple[Array, ...]:
        scale = np.divide(self.size, self.asset.extents)
        own = tuple((hull - self.asset.centre) * scale for hull in self.asset.hulls)
        if own and (not self.asset.files or self._is_true_to(own)):
            return own
        # Sizes that are alike share one decomposition.
        usual = 2.0 ** np.rint(np.log2(scale))
        mesh = TriangleMesh((self.asset.mesh.vertices - self.asset.centre) * usual, self.asset.mesh.faces)
        return tuple(hull * (scale / usual) for hull in cached_hulls(mesh, self.file.name))

    def _is_true_to(self, hulls: tuple[Array, ...]) -> bool:
        """They end where the visible surface does, and leave its cavity open."""
        from scipy.spatial import QhullError

        try:
            pieces = [hull_mesh(hull) for hull in hulls]
        except QhullError:
            return False
        directions = np.array([ways for ways in product((-1, 0, 1), repeat=3) if any(ways)]).T
        directions = directions / np.linalg.norm(directions, axis=0)
        reaches = [(points @ directions).max(axis=0) for points in (np.vstack(hulls), self.corners)]
        if np.abs(reaches[0] - reaches[1]).max() > _OFF_THE_SURFACE:
            return False
        points, normals = self.surface
        probes = points + normals * _OFF_THE_SURFACE
        is_covered = np.zeros(len(probes), bool)
        for piece in pieces:
            offsets = np.einsum("ij,ij->i", piece.area_normals, piece.vertices[piece.faces[:, 0]])
            is_covered |= (probes @ piece.area_normals.T <= offsets).all(axis=1)
        # A probe within the material, where parts of the mesh overlap, may well be in a hull.
        return not is_covered.any() or self.distance(probes[is_covered]).max() < _OFF_THE_SURFACE / 2

    def __reduce__(self) -> tuple[Any, ...]:
        return load_model, (self.file, self.size, self.is_bare, self.link)


@dataclass(frozen=True, eq=False, kw_only=True)
class AssetAssembly(Assembly):
    file: Path
    is_bare: bool

    @cached_property
    def links(self) -> tuple[Link, ...]:
        return _links(self.file, load_asset(self.file), self.size, self.is_bare)

    @cached_property
    def mesh(self) -> TriangleMesh:
        """With its colours, unless it has been posed."""
        if self.given_values:
            return super().mesh
        return _model(self.file, load_asset(self.file), self.size, self.is_bare, None).mesh

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(AssetAssembly, file=self.file, is_bare=self.is_bare), (self.size, self.given_values)


@lru_cache(_SIZES_KEPT)
def _links(file: Path, asset: Asset, size: Vec3, is_bare: bool) -> tuple[Link, ...]:
    scale, links = np.divide(size, asset.extents), []
    for index, link in enumerate(asset.links):
        own, joint = link.asset, link.joint
        model = _model(file, own, vec3(np.multiply(own.extents, scale)), is_bare, index)
        if joint:
            axis = np.multiply(joint.axis, scale)
            stretch = 1.0 if joint.is_hinge else float(np.linalg.norm(axis))
            joint = replace(
                joint,
                axis=vec3(axis / np.linalg.norm(axis)),
                anchor=vec3((joint.anchor - own.centre) * scale),
                limits=vec2(np.multiply(joint.limits, stretch)),
                rest=joint.rest * stretch,
            )
            joint = replace(joint, lever=float(np.linalg.norm(joint.velocities(model.corners), axis=1).max()))
        T_whole_link = transform((own.centre - asset.centre) * scale)
        links.append(
            Link(link.name, model, T_whole_link, link.parent, joint, own.slots(model.size), own.mass)
        )
    return tuple(links)


def load_model(file: Path, size: Vec3, is_bare: bool = False, link: int | None = None) -> ObjectModel:
    """With its frame at the centre of its extents, and its file's axes. Equal arguments give the same one.

    A bare one is without the file's colours.
    """
    asset = load_asset(file)
    if link is None and asset.links:
        return _assembly(file, asset, size, is_bare)
    return _model(file, asset if link is None else asset.links[link].asset, size, is_bare, link)


@lru_cache(_SIZES_KEPT)
def _assembly(file: Path, asset: Asset, size: Vec3, is_bare: bool) -> AssetAssembly:
    return AssetAssembly(size, file=file, is_bare=is_bare)


@lru_cache(_SIZES_KEPT)
def _model(file: Path, asset: Asset, size: Vec3, is_bare: bool, link: int | None) -> AssetModel:
    vertices = (asset.mesh.vertices - asset.centre) * np.divide(size, asset.extents)
    mesh = TriangleMesh(vertices, asset.mesh.faces) if is_bare else replace(asset.mesh, vertices=vertices)
    return AssetModel(size, mesh, file=file, asset=asset, is_bare=is_bare, link=link)


def file_of(model: ObjectModel) -> Path | None:
    """The file that it was loaded from, at whatever size it is now."""
    original = model.original if isinstance(model, StretchedModel) else model
    return original.file if isinstance(original, AssetModel | AssetAssembly) else None


def relocated(model: _Model, files: Mapping[Path, Path]) -> _Model:
    """To be pickled for a machine that has the same files at other paths."""
    if isinstance(model, StretchedModel) and isinstance(model.original, AssetModel):
        return replace(model, original=replace(model.original, file=files[model.original.file]))
    return replace(model, file=files[model.file]) if isinstance(model, AssetModel | AssetAssembly) else model
