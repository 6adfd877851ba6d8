"""MJCF and URDF objects, through MuJoCo's own loaders."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np

from caprig.robot.assets.asset import Asset, AssetLink
from caprig.robot.assets.kinematic_tree import SCALAR_JOINTS, grouped, joint_name, moving_joints
from caprig.robot.assets.mesh_reader import AssetError, Sources, read_image, read_mesh
from caprig.robot.assets.patches import Patch
from caprig.robot.errors import InputError
from caprig.robot.geometry.mesh import TriangleMesh, hull_mesh, joined
from caprig.robot.geometry.transforms import Array, transform, vec2, vec3
from caprig.robot.model.mesh_files import find_mesh
from caprig.robot.objects.primitives import Box, Cylinder, Sphere
from caprig.robot.objects.slots import Slot

_GEOM = mujoco.mjtGeom
_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1.0)
_LEVEL = 0.98
_SHOWN_GROUPS = 3
"""MuJoCo draws the geom groups under this number."""
_KEEP_VISUALS = {"discardvisual": "false", "fusestatic": "false", "strippath": "false"}
_PLAIN_INERTIA = """<inertial><mass value="1"/>
<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>"""


def read_description(path: Path) -> Asset:
    """Raises `AssetError`."""
    sources = Sources()
    root = _xml(path, sources)
    if root.tag not in ("robot", "mujoco"):
        raise AssetError(f"{path} is neither MJCF nor URDF: it starts with <{root.tag}>")
    own: dict[str, list[Patch]] = {}
    try:
        if root.tag == "robot":
            masses = _without_inertias(root)
            spec, own = _urdf_spec(root, path, sources)
        else:
            spec = _mjcf_spec(root, path, sources)
        model = spec.compile()
    except AssetError:
        raise
    except (ValueError, mujoco.FatalError) as error:
        cause = " ".join(str(error).split()).removeprefix("Error: ")
        raise AssetError(f"MuJoCo cannot read {path}: {cause:.300}") from error
    data, joints = mujoco.MjData(model), moving_joints(model, path)
    scalar = np.flatnonzero(np.isin(model.jnt_type, SCALAR_JOINTS))
    data.qpos[model.jnt_qposadr[scalar]] = 0
    mujoco.mj_kinematics(model, data)
    geoms = [
        g for g in range(model.ngeom) if model.geom_type[g] not in (_GEOM.mjGEOM_PLANE, _GEOM.mjGEOM_HFIELD)
    ]
    if not geoms:
        raise AssetError(f"{path} has no shapes")
    patches = {geom: _patches(model, data, geom, own) for geom in geoms}
    solid = [geom for geom in geoms if model.geom_contype[geom] or model.geom_conaffinity[geom]]
    shown = _shown(model, geoms, solid)
    names = [model.body(body).name for body in range(model.nbody)]
    weights = model.body_mass if root.tag == "mujoco" else [masses.get(name, 0.0) for name in names]

    def asset_of(bodies: Sequence[int]) -> Asset:
        mine = [geom for geom in geoms if model.geom_bodyid[geom] in bodies]
        drawn = [geom for geom in mine if geom in shown] or mine
        return replace(
            Asset.of([patch for geom in drawn for patch in patches[geom]], sources),
            hulls=tuple(np.vstack([patch.vertices for patch in patches[g]]) for g in mine if g in solid),
            mass=float(sum(weights[body] for body in bodies)) or None,
            sites=_sites(model, data, bodies),
        )

    links = tuple(
        AssetLink(name, asset_of(bodies), parent, joint)
        for name, bodies, parent, joint in grouped(
            model, data, joints, set(model.geom_bodyid[geoms].tolist())
        )
    )
    kept = {link.joint.name for link in links if link.joint}
    is_free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
    return replace(
        asset_of(range(model.nbody)),
        links=links,
        held_joints=tuple(
            name for j in np.flatnonzero(~is_free).tolist() if (name := joint_name(model, j)) not in kept
        ),
        is_free=bool(is_free.any()),
    )


def _xml(path: Path, sources: Sources) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(sources.read(path).lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise AssetError(f"{path} is not valid XML ({error})") from error


def _mjcf_spec(root: ElementTree.Element, path: Path, sources: Sources) -> Any:
    pending = [(root, path)]
    while pending:
        element, owner = pending.pop()
        for include in element.iter("include"):
            places = [folder / include.get("file", "") for folder in (path.parent, owner.parent)]
            included = next(filter(Path.is_file, places), places[0])
            if included not in sources.found:
                pending.append((_xml(included, sources), included))
    # As robosuite reads its objects: an asset may be declared twice, and a body may have no mass.
    for assets in root.findall("asset"):
        assets[:] = {(one.tag, one.get("name") or id(one)): one for one in assets}.values()
    if (
        root.find(".//site[@name='horizontal_radius_site']") is not None
        and root.find("compiler[@angle]") is None
    ):
        # That site marks one of robosuite's files, whose angles are in radians without saying so.
        ElementTree.SubElement(root, "compiler", angle="radian")
    has_includes = len(sources.found) > 1
    spec = (
        mujoco.MjSpec.from_file(str(path))
        if has_includes
        else mujoco.MjSpec.from_string(ElementTree.tostring(root, "unicode"))
    )
    spec.modelfiledir = f"{path.parent}/"
    spec.compiler.discardvisual, spec.compiler.boundmass, spec.compiler.boundinertia = False, 1e-9, 1e-12
    folders = [file.parent for file in sources.found]
    named = [(spec.meshdir, mesh.file) for mesh in spec.meshes]
    named += [(spec.texturedir, name) for t in spec.textures for name in (t.file, *t.cubefiles)]
    for inner, name in named:
        if name:
            places = [folder / inner / (Path(name).name if spec.strippath else name) for folder in folders]
            sources.read(next(filter(Path.is_file, places), places[0]))
    return spec


def _without_inertias(urdf: ElementTree.Element) -> dict[str, float]:
    """Gives each link's mass. Many files have impossible inertias, so every link gets a plain one."""
    masses = {}
    for link in urdf.findall("link"):
        masses[link.get("name", "")] = sum(float(m.get("value", 0)) for m in link.findall("inertial/mass"))
        link[:] = [child for child in link if child.tag != "inertial"]
        link.append(ElementTree.fromstring(_PLAIN_INERTIA))
    return masses


def _urdf_spec(root: ElementTree.Element, path: Path, sources: Sources) -> tuple[Any, dict[str, list[Patch]]]:
    """Also each mesh's patches by its name. MuJoCo reads no DAE, text STL or material, so trimesh does."""
    compiler = root.find("mujoco/compiler")
    folder = "" if compiler is None else compiler.get("meshdir", "")
    for extension in root.findall("mujoco"):
        root.remove(extension)
    ElementTree.SubElement(ElementTree.SubElement(root, "mujoco"), "compiler", _KEEP_VISUALS)
    own: dict[str, list[Patch]] = {}
    for shape in (*root.findall("link/visual"), *root.findall("link/collision")):
        shape.attrib.pop("name", None)
        for mesh in shape.findall("geometry/mesh"):
            patches = read_mesh(_beside(mesh, path, folder), sources, with_colors=shape.tag == "visual")
            mesh.set("filename", f"mesh{len(own)}.obj")
            own[f"mesh{len(own)}"] = _textured(patches, shape, root, path, sources)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, "unicode"))
    for mesh in spec.meshes:
        whole = joined([TriangleMesh(patch.vertices, patch.faces) for patch in own[mesh.name]])
        mesh.file, mesh.uservert, mesh.userface = "", whole.vertices.ravel(), whole.faces.ravel()
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
    return spec, own


def _beside(element: ElementTree.Element, urdf: Path, folder: str = "") -> Path:
    name = element.get("filename", "")
    try:
        return find_mesh(name, urdf, folder, what=element.tag)
    except InputError as error:
        # An object is often copied out of its package.
        inner = name.removeprefix("package://").partition("/")[2]
        if name.startswith("package://"):
            for place in filter(Path.is_file, (parent / inner for parent in urdf.parents)):
                return place
        raise AssetError(str(error)) from error


def _textured(
    patches: list[Patch], shape: ElementTree.Element, root: ElementTree.Element, path: Path, sources: Sources
) -> list[Patch]:
    """With the texture that the URDF's own material names, if it does."""
    names = [material.get("name") for material in shape.findall("material")]
    materials = [*shape.findall("material"), *(m for m in root.findall("material") if m.get("name") in names)]
    for texture in (texture for material in materials for texture in material.findall("texture[@filename]")):
        try:
            file = _beside(texture, path)
            image = read_image(sources.read(file), file)
        except AssetError as error:
            sources.lost.append(str(error).rstrip("."))
            break
        return [patch if patch.uv is None else replace(patch, image=image) for patch in patches]
    return patches


def _rgba(model: Any, geom: int) -> Array | None:
    if not np.allclose(model.geom_rgba[geom], _DEFAULT_RGBA):
        return np.array(model.geom_rgba[geom], float)
    return None if model.geom_matid[geom] < 0 else np.array(model.mat_rgba[model.geom_matid[geom]], float)


def _shown(model: Any, geoms: list[int], solid: list[int]) -> list[int]:
    """Where a file has geoms that are only for the eye, a group of nothing but colliders is not drawn."""
    alphas = {geom: 1.0 if (rgba := _rgba(model, geom)) is None else rgba[3] for geom in geoms}
    drawn = [geom for geom in geoms if model.geom_group[geom] < _SHOWN_GROUPS and alphas[geom] > 0]
    groups = {model.geom_group[geom] for geom in drawn if geom not in solid}
    return [geom for geom in drawn if model.geom_group[geom] in groups] or drawn or geoms


def _patches(model: Any, data: Any, geom: int, own: dict[str, list[Patch]]) -> list[Patch]:
    mesh = model.geom_dataid[geom]
    if mesh < 0:
        shape = _primitive(_GEOM(model.geom_type[geom]), model.geom_size[geom])
        patches = [Patch(shape.vertices, shape.faces)]
    else:
        patches = _compiled(model, mesh, own.get(model.mesh(mesh).name))
    T_file_geom = transform(data.geom_xpos[geom], data.geom_xmat[geom].reshape(3, 3))
    return [_painted(patch, model, geom).moved(T_file_geom) for patch in patches]


def _primitive(kind: Any, size: Array) -> TriangleMesh:
    x, y, z = (2 * size).tolist()
    if kind == _GEOM.mjGEOM_BOX:
        return Box((x, y, z)).mesh
    if kind == _GEOM.mjGEOM_CYLINDER:
        return Cylinder((x, x, y)).mesh
    ball = Sphere((x, x, x)).mesh
    if kind == _GEOM.mjGEOM_CAPSULE:
        return hull_mesh(np.vstack([ball.vertices + np.array([0, 0, end * y / 2]) for end in (-1, 1)]))
    return replace(ball, vertices=ball.vertices * (size / size[0] if kind == _GEOM.mjGEOM_ELLIPSOID else 1))


def _compiled(model: Any, mesh: int, own: list[Patch] | None) -> list[Patch]:
    """MuJoCo has scaled the vertices and moved them into the geom's frame, and kept their order."""
    vertices = np.array(model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]], float)
    span = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])
    faces = np.array(model.mesh_face[span], np.int32)
    if own:
        pieces = np.split(vertices, np.cumsum([len(patch.vertices) for patch in own])[:-1])
        order = -1 if np.prod(model.mesh_scale[mesh]) < 0 else 1
        return [replace(p, vertices=v, faces=p.faces[:, ::order]) for p, v in zip(own, pieces, strict=True)]
    if model.mesh_texcoordadr[mesh] < 0:
        return [Patch(vertices, faces)]
    corners = np.column_stack([faces.ravel(), model.mesh_facetexcoord[span].ravel()])
    pairs, renumbered = np.unique(corners, axis=0, return_inverse=True)
    # MuJoCo's v runs downwards.
    uv = model.mesh_texcoord[model.mesh_texcoordadr[mesh] + pairs[:, 1]] * (1, -1) + (0, 1)
    return [Patch(vertices[pairs[:, 0]], renumbered.reshape(-1, 3).astype(np.int32), uv)]


def _painted(patch: Patch, model: Any, geom: int) -> Patch:
    """A mesh file's own colours come first. A texture with nothing to map it by gives its mean colour."""
    rgba, material = _rgba(model, geom), model.geom_matid[geom]
    if rgba is None or patch.is_painted:
        return patch
    tint = rgba[:3].clip(0, 1)
    texture = -1 if material < 0 else model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]
    if texture < 0:
        return replace(patch, colors=np.rint(255 * tint).astype(np.uint8))
    shape = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
    pixels = model.tex_data[model.tex_adr[texture] :][: np.prod(shape)].reshape(shape)
    image = (pixels[..., :3] * tint.astype(np.float32)).astype(np.uint8)
    if patch.uv is None:
        return replace(patch, colors=image.mean(axis=(0, 1)).astype(np.uint8))
    return replace(patch, image=image)


def _sites(model: Any, data: Any, bodies: Sequence[int]) -> tuple[Slot, ...]:
    slots = []
    for site in np.flatnonzero((model.site_type == _GEOM.mjGEOM_BOX) & np.isin(model.site_bodyid, bodies)):
        centre, half = (
            data.site_xpos[site],
            np.abs(data.site_xmat[site].reshape(3, 3)) @ model.site_size[site],
        )
        heights = vec2((centre[2] - half[2], centre[2] + half[2]))
        axes = data.site_xmat[site].reshape(3, 3)
        is_tilted = np.abs(axes[2]).max() < _LEVEL and model.site_size[site].argmin() == 2 and axes[2, 2] > 0
        up = vec3(axes[:, 2]) if is_tilted else None
        slots.append(Slot(model.site(site).name, vec2(centre[:2]), vec2(2 * half[:2]), heights, up))
    return tuple(slot for slot in slots if slot.name)
