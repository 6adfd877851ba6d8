"""The part of a URDF that is the arm: the links from its root to the gripper, and what is fixed to them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from caprig.robot.errors import InputError, suggest
from caprig.robot.geometry.transforms import Array, rotation_from_vector, transform
from caprig.robot.model.mesh_files import find_mesh
from caprig.robot.model.urdf import Collision, Joint, Link, read_urdf

_TURNING = ("revolute", "continuous")


class Chain:
    def __init__(self, path: Path, tip: str) -> None:
        self._urdf = read_urdf(path)
        self._spine = self._links_to(tip)
        self.joints = [link.joint for link in self._spine if link.joint and link.joint.kind != "fixed"]
        for joint in self.joints:
            self._check(joint)
        self.links: list[Link] = []
        """Parents first."""
        self._gather(self._spine[0], past_arm=False)

    def tip_pose(self, positions: tuple[float, ...]) -> Array:
        """In the frame of the URDF's root."""
        angles, T = dict(zip(self.joints, positions, strict=True)), np.eye(4)
        for joint in filter(None, (link.joint for link in self._spine)):
            turn = joint.axis * angles[joint] / np.linalg.norm(joint.axis) if joint in angles else (0, 0, 0)
            T = T @ joint.T_parent_link @ transform(rotation=rotation_from_vector(turn))
        return T

    def mesh_file(self, collision: Collision) -> Path:
        return find_mesh(collision.mesh, self._urdf.path, self._urdf.mesh_folder)

    def mesh_files(self) -> list[Path]:
        return [self.mesh_file(shape) for link in self.links for shape in link.collisions if shape.mesh]

    def _links_to(self, tip: str) -> list[Link]:
        path, links = self._urdf.path, self._urdf.links
        if tip not in links:
            raise InputError(f"{path} has no link {tip!r} for the gripper. {suggest(tip, links)}")
        spine = [links[tip]]
        while joint := spine[0].joint:
            if links[joint.parent] in spine:
                raise InputError(f"{path}: the joints form a loop at {joint.name!r}.")
            spine.insert(0, links[joint.parent])
        return spine

    def _check(self, joint: Joint) -> None:
        where = f"{self._urdf.path}: the joint {joint.name!r}"
        if joint.kind not in _TURNING:
            raise InputError(
                f"{where} is {joint.kind}. From the root to the gripper, joints turn or are fixed."
            )
        if joint.limits[0] >= joint.limits[1]:
            raise InputError(f"{where} needs a lower limit that is under its upper one.")
        if np.linalg.norm(joint.axis) < 1e-6:
            raise InputError(f"{where} has an axis of no length.")
        if [other.name for other in self.joints].count(joint.name) > 1:
            raise InputError(f"{where} is there twice.")

    def _gather(self, link: Link, past_arm: bool) -> None:
        children = [
            (other, other.joint.kind == "fixed" or other in self._spine)
            for other in self._urdf.links.values()
            if other.joint and other.joint.parent == link.name
        ]
        # A link beyond the flange that carries joints is the vendor's hand, which the profile's replaces.
        if past_arm and not all(kept for _, kept in children):
            link = replace(link, mass=0.0, collisions=(), has_visual=False)
        self.links.append(link)
        for child, kept in children:
            if kept:
                self._gather(child, past_arm or link.joint in self.joints[-1:])
