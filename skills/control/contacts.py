"""The contacts that a motion or a look expects, and the monitors that they would set off."""

from enum import Flag, auto

from caprig.monitors.temporal.signals import Monitor

OBJECT_MONITORS: tuple[Monitor, ...] = ("scene", "payload", "gripper", "shift")
"""Those that watch the objects, as opposed to the arm, the sensors and their surroundings."""


class Contact(Flag):
    """Combine them with `|`. None of them silences the watch on the sensors, or that for an intruder."""

    NONE = 0
    GRASP = auto()
    """The arm is still, and the fingers push what they close on into line."""
    SURFACE = auto()
    """The hand or its load bears on something that does not give way."""
    SLIP = auto()
    """What the fingers hold may shift between them."""
    SWING = auto()
    """What they hold may turn under its own weight as it leaves its support."""
    OBJECTS = auto()
    """Loose objects are pushed or let go, or are still coming to rest."""
    BEARING = auto()
    """The move may end against something. The monitors expect that only near what the program has touched."""

    @property
    def explains(self) -> tuple[Monitor, ...]:
        """The monitors whose signals say nothing new while these contacts last."""
        return tuple(monitor for contact in self for monitor in _EXPLAINED[contact])


_EXPLAINED: dict[Contact, tuple[Monitor, ...]] = {
    Contact.GRASP: ("scene", "effort"),
    Contact.SURFACE: ("effort", "tracking"),
    Contact.SLIP: ("gripper",),
    Contact.SWING: ("payload", "shift"),
    Contact.OBJECTS: OBJECT_MONITORS,
    Contact.BEARING: (),
}
