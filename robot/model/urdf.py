"""Reading an arm from a URDF as its vendor ships it. Visuals, transmissions and plugins are passed over."""

import math
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, rotation_from_rpy, transform

_LARGEST = 20_000_000
_HUGE = 1e9
_SIZES = {
    "box": ("size",),
    "sphere": ("radius",),
    "cylinder": ("radius", "length"),
    "capsule": ("radius", "length"),
}


@dataclass(frozen=True, eq=False)
class Collision:
    shape: str
    size: Array
    """As the URDF gives it; for a mesh, its scale."""
    T_link_shape: Array
    mesh: str = ""


@dataclass(frozen=True, eq=False)
class Joint:
    name: str
    kind: str
    parent: str
    T_parent_link: Array
    axis: Array
    limits: tuple[float, float]
    effort: float
    velocity: float
    """This and `effort` are 0 where the URDF has none."""


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    joint: Joint | None
    """To its parent."""
    mass: float
    centre: Array
    inertia: Array
    """(3, 3), about `centre` in the link's axes."""
    collisions: tuple[Collision, ...]
    has_visual: bool
    visual_meshes: tuple[Collision, ...] = ()


@dataclass(frozen=True, eq=False)
class Urdf:
    path: Path
    links: dict[str, Link]
    mesh_folder: str
    """From a `<mujoco>` extension."""


def read_urdf(path: Path) -> Urdf:
    robot = _parsed(path)
    try:
        joints = {_attribute(joint, "child", "link"): _joint(joint) for joint in robot.findall("joint")}
        links = {link.name: link for link in (_link(element, joints) for element in robot.findall("link"))}
        if len(links) < len(robot.findall("link")) or len(joints) < len(robot.findall("joint")):
            raise ValueError("two links have one name, or a link is the child of two joints")
        for child, joint in joints.items():
            if missing := sorted({child, joint.parent} - set(links)):
                raise ValueError(f"the joint {joint.name!r} names a link {missing[0]!r} that is not there")
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from error
    compiler = robot.find("mujoco/compiler")
    return Urdf(path, links, "" if compiler is None else compiler.get("meshdir", ""))


def _parsed(path: Path) -> Element:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST + 1)
        if len(content) > _LARGEST:
            raise InputError(f"{path} is larger than the limit of {_LARGEST // 1_000_000} MB.")
        robot = ElementTree.fromstring(content.lstrip())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not XML: {error}.") from error
    described = [*robot.findall("link"), *robot.findall("joint")]
    values = (value for part in described for element in part.iter() for value in element.attrib.values())
    if any("xacro" in element.tag for element in robot.iter()) or any("${" in value for value in values):
        raise InputError(f"{path} is xacro. Expand it first: xacro {path.name} > arm.urdf")
    if robot.tag != "robot":
        raise InputError(f"{path} is not a URDF: it starts with <{robot.tag}>, not <robot>.")
    return robot


def _joint(element: Element) -> Joint:
    name, kind = _attribute(element, ".", "name"), _attribute(element, ".", "type")
    lower, upper, effort, velocity = (
        float(_numbers(element, "limit", key, "0")[0]) for key in ("lower", "upper", "effort", "velocity")
    )
    limits = (-math.inf, math.inf) if kind == "continuous" else (lower, upper)
    parent, axis = _attribute(element, "parent", "link"), _numbers(element, "axis", "xyz", "1 0 0")
    return Joint(name, kind, parent, _origin(element), axis, limits, max(effort, 0.0), max(velocity, 0.0))


def _link(element: Element, joints: dict[str, Joint]) -> Link:
    name = _attribute(element, ".", "name")
    try:
        T = _origin(element, "inertial/origin")
        keys = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
        inertia = np.array([_numbers(element, "inertial/inertia", key, "0") for key in keys]).reshape(3, 3)
        mass = float(_numbers(element, "inertial/mass", "value", "0")[0])
        collisions = tuple(_collision(collision) for collision in element.findall("collision"))
    except ValueError as error:
        raise ValueError(f"in the link {name!r}, {error}") from error
    in_link_axes, has_visual = T[:3, :3] @ inertia @ T[:3, :3].T, element.find("visual") is not None
    meshes = tuple(map(_collision, element.findall("visual/geometry/mesh[@filename]/../..")))
    return Link(name, joints.get(name), mass, T[:3, 3], in_link_axes, collisions, has_visual, meshes)


def _collision(element: Element) -> Collision:
    shape = element.find("geometry/*")
    if shape is None or shape.tag not in (*_SIZES, "mesh"):
        raise ValueError(f"a collision needs a geometry that is a mesh, {', '.join(_SIZES)}")
    if shape.tag == "mesh":
        scale = _numbers(shape, ".", "scale", "1 1 1")
        return Collision("mesh", scale, _origin(element), _attribute(shape, ".", "filename"))
    zeros = "0 0 0" if shape.tag == "box" else "0"
    size = np.concatenate([_numbers(shape, ".", key, zeros) for key in _SIZES[shape.tag]])
    if size.min() <= 0:
        raise ValueError(f"a {shape.tag} needs a {' and '.join(_SIZES[shape.tag])} above 0")
    return Collision(shape.tag, size, _origin(element))


def _origin(element: Element, tag: str = "origin") -> Array:
    position, rpy = (_numbers(element, tag, key, "0 0 0") for key in ("xyz", "rpy"))
    return transform(position, rotation_from_rpy(rpy))


def _attribute(element: Element, tag: str, key: str) -> str:
    inner = element.find(tag)
    if inner is None or not inner.get(key):
        raise ValueError(f"a <{element.tag}> has no {f'{tag} ' * (tag != '.')}{key}")
    return inner.attrib[key]


def _numbers(element: Element, tag: str, key: str, default: str) -> Array:
    """As many as `default` has."""
    inner, count = element.find(tag), len(default.split())
    text = default if inner is None else inner.get(key, default)
    try:
        numbers = np.array(text.split(), float).reshape(count)
    except ValueError:
        numbers = np.full(count, np.nan)
    # Some vendors write a huge limit for none. Anywhere else such a number would overflow.
    if not (np.abs(numbers) < (math.inf if tag == "limit" else _HUGE)).all():
        raise ValueError(f'{key}="{text:.60}" should be {count} finite number{"s" * (count > 1)}')
    return numbers
