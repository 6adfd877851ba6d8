"""All the objects at one moment. The belief, the simulator's truth and symbolic execution each give one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from caprig.robot.objects.assembly import Linkage
from caprig.robot.objects.parts import Part
from caprig.robot.objects.slots import Slot
from caprig.robot.objects.solid import Solid


@dataclass(frozen=True, eq=False)
class ObjectState:
    name: str
    kind: str
    color: str
    solid: Solid
    slots: tuple[Slot, ...]
    on_table: bool
    rests_on: frozenset[str]
    held: bool
    at_rest: bool
    """Released and still."""
    doubt: str | None = None
    """Why its state is not known, if it is not."""
    knows_up: bool = True
    """False where it would look much the same another way up."""
    error: float = 0.0
    """How far off it may be, where a poor view makes that more than the world's `error`."""
    centre_error: float = 0.0
    """How far off its centre may be besides, because only one side of it has been seen."""
    rivals: tuple[Part, ...] = ()
    """Other entries of the catalogue that it cannot be told from."""
    is_stranger: bool = False
    """There is a catalogue, and nothing in it looks like this."""
    has_underlay: bool = False
    """Something that is not explained shows between it and its support."""
    was_struck: bool = False
    """Something has fallen on it or beside it, so it may have rocked or spun between two looks."""
    linkage: Linkage | None = None

    @property
    def is_part(self) -> bool:
        """Of an object with joints, which another link stands for."""
        return bool(self.linkage and self.linkage.is_part)


@dataclass(frozen=True, eq=False)
class WorldState(Mapping[str, ObjectState]):
    objects: Mapping[str, ObjectState]
    error: float = 0.0
    """How far off one object may be from another. From a point of the table, it may be twice as far."""
    unaccounted: tuple[Part, ...] = ()
    """Entries of the catalogue of which there may be more than have been found."""
    earlier: Callable[[], Sequence["WorldState"]] = tuple
    """Gives the episode's states before this one, oldest first."""

    def __getitem__(self, name: str) -> ObjectState:
        return self.objects[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.objects)

    def __len__(self) -> int:
        return len(self.objects)

    def __or__(self, changes: Mapping[str, ObjectState]) -> "WorldState":
        return replace(self, objects={**self.objects, **changes})


def as_wholes(objects: Mapping[str, ObjectState]) -> dict[str, ObjectState]:
    """As a scene lists them: the links of an object with joints are one solid."""
    names = {name: thing.linkage.whole if thing.linkage else name for name, thing in objects.items()}
    return {
        name: replace(
            thing,
            solid=thing.linkage.whole_of(thing.solid) if thing.linkage else thing.solid,
            rests_on=frozenset(names.get(other, other) for other in thing.rests_on),
        )
        for name, thing in objects.items()
        if not thing.is_part
    }
