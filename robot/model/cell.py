"""A cell: the arm, its camera, the fixed geometry round it and the limits that the gate enforces."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, Vec2, rotation_z, transform
from caprig.robot.io.documents import PartError, Record, Version, built_in_or_file, read_yaml
from caprig.robot.io.units import (
    Angle,
    Angles,
    Coordinate,
    Extents,
    GripperExtents,
    GripperLength,
    InMetres,
    InRadians,
    Mass,
    Point,
    Speed,
)
from caprig.robot.model.dynamics import IdentifiedDynamics
from caprig.robot.model.mount import Camera
from caprig.robot.model.profile import ArmProfile, Gripper, load_arm, require_one_per_joint
from caprig.robot.objects import primitives
from caprig.robot.objects.solid import Solid
from caprig.robot.ros.drivers import CameraDriver, Drivers

CELLS = Path(__file__).parents[1] / "cells"


def _ascending(interval: Vec2) -> Vec2:
    if interval[0] > interval[1]:
        raise ValueError(f"the lower end comes first, so {list(interval)} is empty")
    return interval


Interval = Annotated[tuple[Coordinate, Coordinate], AfterValidator(_ascending)]


class Area(Record):
    """A rectangle on the table."""

    x: Interval
    y: Interval

    @property
    def centre(self) -> Array:
        return np.array([sum(self.x) / 2, sum(self.y) / 2])

    @property
    def half(self) -> Array:
        return np.array([(high - low) / 2 for low, high in (self.x, self.y)])

    def holding(self, other: "Area") -> "Area":
        """The smallest that holds both."""
        x, y = ((min(a[0], b[0]), max(a[1], b[1])) for a, b in ((self.x, other.x), (self.y, other.y)))
        return Area.model_construct(x=x, y=y)

    def grown(self, margin: float) -> "Area":
        x, y = ((low - margin, high + margin) for low, high in (self.x, self.y))
        return Area.model_construct(x=x, y=y)


MAX_CAMERAS = 4
_ROUND_THE_FOOT = 0.2
_FOOT = Area(x=(0, 0), y=(0, 0))
_TABLE_MARGIN, _SMALLEST_TABLE = 0.4, 0.1


class Volume(Area):
    z: Interval

    def room(self, points: Array) -> Array:
        """How far points (n, 3) are from its nearest face; negative outside."""
        low, high = np.array([self.x, self.y, self.z]).T
        room: Array = np.minimum(points - low, high - points).min(axis=1)
        return room


class Box(Record):
    name: str
    size: Extents
    position: Point
    yaw: Angle = 0.0

    @property
    def solid(self) -> Solid:
        return Solid(primitives.Box(self.size), transform(self.position, rotation_z(self.yaw)))


class Payload(Record):
    """The most that the gripper will hold."""

    mass: Mass = 3.0
    size: Extents | None = None
    """A box round the tool frame, which the gate keeps off everything but the table while it is held."""


class GripperChanges(Record):
    """How this cell's gripper differs from that of the arm's profile."""

    position: Point | None = None
    rpy: Angles | None = None
    mass: Mass | None = None
    palm: GripperExtents | None = None
    finger: GripperExtents | None = None
    tool_offset: GripperLength | None = None
    max_width: GripperLength | None = None
    speed: Speed | None = None
    force: PositiveFloat | None = None
    max_force: PositiveFloat | None = None


class GateLimits(Record):
    """What the gate node allows while the arm moves, and across one run."""

    tracking: Annotated[float, Field(gt=0, le=0.5), InRadians] = 0.04
    """How many radians a joint may be off its path."""
    effort: Annotated[float, Field(gt=0, le=1)] = 0.9
    """As a share of each joint's limit."""
    stale: Annotated[float, Field(gt=0, le=0.5)] = 0.15
    """The greatest age of the joint readings."""
    travel: Annotated[PositiveFloat, InMetres] = 30.0
    """Of the tool, in metres."""
    seconds: PositiveFloat = 600.0
    refusals: PositiveInt = 3


class Cell(Record):
    """The table top is the plane z = 0."""

    version: Version = 1
    gripper: GripperChanges | None = Field(default=None, exclude=True)
    """Applied to `arm` as the cell is read."""
    arm: ArmProfile
    base_height: Annotated[float, Field(ge=-0.7, le=1), InMetres] = 0.0
    """Of the arm's foot. The base frame starts under it, or over it, at the table's height."""
    cameras: Annotated[tuple[Camera, ...], Field(max_length=MAX_CAMERAS)] = ()
    """As the file lists them, if it has this key. Code reads `all_cameras`."""
    camera: Camera
    """The only one, or the first fixed one of several."""
    table: Area | None = None
    """Its edges. See `table_area` for a cell that gives none."""
    work_area: Area
    """In reach and in view. Random layouts, corners and sides refer to it."""
    workspace: Volume
    """The tool frame never leaves it."""
    max_tool_speed: Speed
    fixed: tuple[Box, ...] = ()
    keep_out: tuple[Box, ...] = ()
    payload: Payload = Payload()
    gate: GateLimits = GateLimits()
    sensor_delay: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    """How old a reading gets in the ordinary way. The stale monitor counts from then."""
    detector: Literal["owl-vit"] | None = None
    """Finds objects by description, where no name or kind fits."""
    drivers: Drivers | None = None
    dynamics: IdentifiedDynamics | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_its_first_camera(cls, data: Any) -> Any:
        listed = data.get("cameras") if isinstance(data, dict) and "camera" not in data else None
        if not (listed and isinstance(listed, list | tuple)):
            return data
        mounts = [
            one.get("mount") if isinstance(one, dict) else getattr(one, "mount", None) for one in listed
        ]
        return data | {
            "camera": next((c for c, m in zip(listed, mounts, strict=True) if m != "wrist"), listed[0])
        }

    @model_validator(mode="after")
    def _cameras_are_distinct(self) -> Self:
        names = [camera.name for camera in self.cameras]
        if self.cameras and self.camera not in self.cameras:
            raise PartError("give camera or cameras, not both", "cameras")
        if len(set(names)) < len(names):
            raise PartError("each of several cameras needs a name of its own", "cameras")
        if sum(camera.on_wrist for camera in self.cameras) > 1:
            raise PartError("only one camera can be on the wrist", "cameras")
        wanted, given = names or [self.camera.name], self.drivers.cameras if self.drivers else {}
        if self.drivers and (len(wanted) > 1 or given) and set(given) != set(wanted):
            raise PartError(f"drivers.cameras needs the topics of {', '.join(wanted)}, by name", "drivers")
        return self

    @model_validator(mode="after")
    def _stands_beside_a_higher_table(self) -> Self:
        area = self.table_area
        if self.base_height < 0 and (np.abs(area.centre) < area.half + _ROUND_THE_FOOT / 2).all():
            hint = f"Give `table`, with its edges at least {_ROUND_THE_FOOT / 2:g} m from the arm's axis"
            raise PartError(
                f"an arm whose foot is below the table top must stand beside it. {hint}", "base_height"
            )
        return self

    @field_validator("arm", mode="before")
    @classmethod
    def _by_name(cls, arm: Any, info: ValidationInfo) -> Any:
        return load_arm(arm, info.context or Path()) if isinstance(arm, str) else arm

    @field_validator("arm")
    @classmethod
    def _with_own_gripper(cls, arm: ArmProfile, info: ValidationInfo) -> ArmProfile:
        return _changed(arm, info.data.get("gripper"))

    @field_validator("dynamics")
    @classmethod
    def _for_each_joint(cls, given: IdentifiedDynamics | None, info: ValidationInfo) -> Any:
        if given and "arm" in info.data:
            require_one_per_joint(given, dict(info.data["arm"]))
        return given

    @model_validator(mode="after")
    def _one_name_per_joint(self) -> Self:
        if len(set(self.joint_names)) != (count := len(self.arm.joints)) or len(self.joint_names) != count:
            raise ValueError(f"drivers.joints needs {count} different names, one for each joint of the arm")
        return self

    @model_validator(mode="after")
    def _works_on_the_table(self) -> Self:
        if self.table and self.table.holding(self.work_area) != self.table:
            raise PartError("the work_area must lie on the table", "table")
        if self.table and self.table.half.min() < _SMALLEST_TABLE / 2:
            raise PartError(f"the table must be at least {_SMALLEST_TABLE} m each way", "table")
        return self

    @property
    def table_area(self) -> Area:
        """Unless the cell says, it goes on well past the arm's foot and all that the tool may reach."""
        area = self.workspace.holding(self.work_area).holding(_FOOT).grown(_TABLE_MARGIN)
        if self.base_height < 0:
            area = Area.model_construct(x=(min(_ROUND_THE_FOOT, self.work_area.x[0]), area.x[1]), y=area.y)
        return self.table or area

    @property
    def all_cameras(self) -> tuple[Camera, ...]:
        """`camera` first. A robot's frames are numbered in this order."""
        others = (camera for camera in self.cameras if camera.name != self.camera.name)
        return self.camera, *others

    @property
    def wrist_camera(self) -> Camera | None:
        return next((camera for camera in self.all_cameras if camera.on_wrist), None)

    def topics_of(self, camera: Camera) -> CameraDriver:
        return self.live.cameras.get(camera.name) or self.live.first_camera

    @property
    def joint_names(self) -> tuple[str, ...]:
        """As the drivers have them."""
        return (self.drivers.joints if self.drivers else None) or self.arm.joints

    @property
    def live(self) -> Drivers:
        """For code that runs only in a cell that has drivers."""
        assert self.drivers
        return self.drivers

    def with_arm(self, name: str) -> "Cell":
        """The same cell with a built-in arm, or a profile, in place of its own."""
        arm = _changed(load_arm(name), self.gripper)
        if (self.drivers or self.dynamics) and arm != self.arm:
            own = "drivers" if self.drivers else "dynamics"
            raise InputError(f"The cell's {own} are for its own arm, so it cannot take {name!r}.")
        return self.model_copy(update={"arm": arm})


def _changed(arm: ArmProfile, changes: GripperChanges | None) -> ArmProfile:
    if changes is None:
        return arm
    gripper = Gripper.model_validate(arm.gripper.model_dump() | changes.model_dump(exclude_none=True))
    return arm.model_copy(update={"gripper": gripper})


def load_cell(name: str | Path) -> Cell:
    """A built-in cell, or a cell file."""
    return read_yaml(built_in_or_file(str(name), CELLS, "cell"), Cell)


@cache
def built_in_cell() -> Cell:
    return load_cell("built_in")
