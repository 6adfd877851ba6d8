"""What a URDF does not say of how an arm moves: its servo, and what calibration found of its torques."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from caprig.robot.io.documents import Record

_Given = Field(min_length=1)


class Servo(Record):
    """The loop that makes the joints follow the controller's command."""

    control: Literal["position", "effort"] = "position"
    """A position servo makes up for its own friction. An effort servo is a plain spring and damper."""
    stiffness: tuple[PositiveFloat, ...] = ()
    """Nm/rad. By default a joint reaches its effort limit a degree off its command."""
    damping: tuple[PositiveFloat, ...] = ()
    """Nm s/rad. By default it is critical at the arm's home."""
    lag: Annotated[float, Field(ge=0, le=0.05)] = 0.0
    """Seconds by which the joints trail a steady motion."""


class SpeedNearLimits(Record):
    """Towards a limit `room` radians away, a joint may move at sqrt(2 deceleration room) - offset."""

    deceleration: Annotated[tuple[PositiveFloat, ...], _Given]
    offset: Annotated[tuple[NonNegativeFloat, ...], _Given]


class IdentifiedDynamics(Record):
    """What `caprig calibrate --dynamics` writes. Each key has one entry for each joint."""

    friction: Annotated[tuple[NonNegativeFloat, ...], _Given]
    """Nm, against the motion."""
    damping: Annotated[tuple[float, ...], _Given]
    """Nm s/rad."""
    rotor: Annotated[tuple[float, ...], _Given]
    """The inertia that the torque sensor sees at the joint itself, in kg m²."""
    offset: Annotated[tuple[float, ...], _Given]
    """Of the torque sensor, in Nm."""
    loads: Annotated[tuple[tuple[float, float, float, float], ...], _Given]
    """The kilograms to add to the link that the joint turns, then the shift of its centre of mass.
    The last is for the hand."""
    thresholds: Annotated[tuple[PositiveFloat, ...], _Given]
    """The unexplained torque at which the effort monitor fires, in Nm."""
