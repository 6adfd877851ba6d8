"""An object with joints. Layout and recognition take it whole, and all else takes each link as a solid."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh, joined
from caprig.robot.geometry.transforms import Array, Vec2, Vec3, apply, invert, vec3
from caprig.robot.objects.joints import Joint
from caprig.robot.objects.model import ConvexPart, ObjectModel, RestingPose
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.slots import Slot
from caprig.robot.objects.solid import Solid


class Link(NamedTuple):
    name: str
    model: ObjectModel
    T_whole_link: Array
    """With every joint at zero."""
    parent: int = -1
    joint: Joint | None = None
    """Only the first link has none."""
    slots: tuple[Slot, ...] = ()
    mass: float | None = None


@dataclass(frozen=True, eq=False)
class Assembly(ObjectModel):
    """Its size and frame are those that it has with every joint at zero."""

    given_values: tuple[float, ...] = ()

    shape = "mesh"
    named_link: ClassVar[int] = 0
    """The link that bears the object's name. The others are its parts."""

    @property
    @abstractmethod
    def links(self) -> tuple[Link, ...]:
        """Parents come before their children."""

    @property
    def joints(self) -> dict[int, Joint]:
        """By the index of the link that each moves."""
        return {index: link.joint for index, link in enumerate(self.links) if link.joint}

    @property
    def values(self) -> tuple[float, ...]:
        """One for each link."""
        return self.given_values or tuple(link.joint.clip(0.0) if link.joint else 0.0 for link in self.links)

    def posed(self, changes: dict[int, float]) -> Self:
        values = (float(changes.get(index, value)) for index, value in enumerate(self.values))
        return replace(self, given_values=tuple(values))

    def resized(self, size: Vec3) -> Self:
        """Each joint keeps its share of its travel."""
        other = replace(self, size=size, given_values=())
        shares = {index: joint.share_of(self.values[index]) for index, joint in self.joints.items()}
        return other.posed({index: joint.value_at(shares[index]) for index, joint in other.joints.items()})

    def moved_by(self, index: int) -> list[int]:
        """That link, and all that hang on it."""
        moved = [index]
        for child, link in enumerate(self.links):
            moved += [child] if link.parent in moved else []
        return moved

    @cached_property
    def pieces(self) -> list[Solid]:
        """Its links, posed in its own frame."""
        shifts: list[Array] = []
        for link, value in zip(self.links, self.values, strict=True):
            T = link.T_whole_link
            own = T @ link.joint.motion(value) @ invert(T) if link.joint else np.eye(4)
            shifts.append(shifts[link.parent] @ own if link.joint else own)
        return [Solid(link.model, T @ link.T_whole_link) for link, T in zip(self.links, shifts, strict=True)]

    @cached_property
    def mesh(self) -> TriangleMesh:
        return joined([piece.model.mesh.moved(piece.T_base_solid) for piece in self.pieces])

    def distance(self, points: Array) -> Array:
        return np.asarray(np.min([piece.distance(points) for piece in self.pieces], axis=0))

    @property
    def volume(self) -> float:
        return sum(link.model.volume for link in self.links)

    @property
    def resting_poses(self) -> list[RestingPose]:
        return [RestingPose(np.eye(3), 1.0)]

    @cached_property
    def corners(self) -> Array:
        return np.vstack([apply(piece.T_base_solid, piece.model.corners) for piece in self.pieces])

    @cached_property
    def surface(self) -> tuple[Array, Array]:
        points, normals = zip(*(piece.surface for piece in self.pieces), strict=True)
        return np.vstack(points), np.vstack(normals)

    @property
    def bounds(self) -> ObjectModel:
        return Box(vec3(2 * np.abs(self.corners).max(axis=0)))

    @property
    def convex_parts(self) -> list[ConvexPart]:
        return [
            ConvexPart(model, piece.T_base_solid @ T)
            for piece in self.pieces
            for model, T in piece.model.convex_parts
        ]

    def reach(self, direction: Array) -> float:
        return float((self.corners @ direction).max())


@dataclass(frozen=True, eq=False)
class Linkage:
    """What makes a solid one link of an object with joints."""

    whole: str
    """The object's name."""
    assembly: Assembly
    index: int
    span: Vec2 | None = None
    """The least and the most that its joint's value may be, where that is not known exactly."""

    @property
    def link(self) -> Link:
        return self.assembly.links[self.index]

    @property
    def joint(self) -> Joint:
        """For any link but the first."""
        return self.assembly.joints[self.index]

    @property
    def value(self) -> float:
        return self.assembly.values[self.index]

    @property
    def is_part(self) -> bool:
        return self.index != self.assembly.named_link

    def name_of(self, index: int) -> str:
        """What another link of the same object is called among the objects."""
        if index == self.assembly.named_link:
            return self.whole
        return " ".join([self.whole, *self.assembly.links[index].name.replace("_", " ").split()])

    @property
    def name(self) -> str:
        return self.name_of(self.index)

    def whole_of(self, solid: Solid) -> Solid:
        """The whole object, given this link's solid."""
        T_whole_link = self.assembly.pieces[self.index].T_base_solid
        return Solid(self.assembly, solid.T_base_solid @ invert(T_whole_link))


def as_assembly(model: ObjectModel) -> Assembly:
    """For code that meets only objects with joints."""
    assert isinstance(model, Assembly)
    return model


def pieces_of(solid: Solid) -> list[Solid]:
    """Its links or, if it has no joints, itself."""
    if not isinstance(solid.model, Assembly):
        return [solid]
    return [piece.at(solid.T_base_solid @ piece.T_base_solid) for piece in solid.model.pieces]


def links_of(name: str, solid: Solid) -> list[tuple[Linkage, Solid]]:
    """None for an object without joints."""
    if not isinstance(model := solid.model, Assembly):
        return []
    return [(Linkage(name, model, index), piece) for index, piece in enumerate(pieces_of(solid))]


def swept(solid: Solid, joint: Joint, value: float, margin: float = 0.0) -> Solid:
    """The box, in a link's own axes, that holds it wherever its joint takes it from that value."""
    corners = solid.model.corners
    points = np.vstack(
        [apply(joint.motion(other - value), corners) for other in np.linspace(*joint.limits, 9)]
    )
    low, high = points.min(axis=0), points.max(axis=0)
    T_base_box = solid.T_base_solid.copy()
    T_base_box[:3, 3] = apply(solid.T_base_solid, (low + high) / 2)
    return Solid(Box(vec3(high - low + 2 * margin)), T_base_box)
