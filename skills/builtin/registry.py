"""Every skill, in the manual's order. After adding one, run `make docs`."""

from caprig.skills.api.spec import SkillSpec
from caprig.skills.builtin.actuating import Actuate, CloseDoor, CloseDrawer, OpenDoor, OpenDrawer
from caprig.skills.builtin.arranging import LineUp, Stack
from caprig.skills.builtin.carrying import Pick, PlaceHeld, Put
from caprig.skills.builtin.hanging import Hang
from caprig.skills.builtin.inserting import Insert
from caprig.skills.builtin.pouring import Pour
from caprig.skills.builtin.pushing import Push
from caprig.skills.builtin.standing import StandUp

SKILLS: tuple[type[SkillSpec], ...] = (
    Pick,
    PlaceHeld,
    Put,
    Stack,
    LineUp,
    Actuate,
    OpenDrawer,
    CloseDrawer,
    OpenDoor,
    CloseDoor,
    Push,
    StandUp,
    Insert,
    Pour,
    Hang,
)
