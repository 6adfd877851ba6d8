"""Every skill, in the manual's order. After adding one, run `make docs`."""

from caprig.skills.api.spec import SkillSpec
from caprig.skills.builtin.arranging import LineUp, Stack
from caprig.skills.builtin.carrying import Pick, PlaceHeld, Put
from caprig.skills.builtin.drawers import CloseDrawer, OpenDrawer
from caprig.skills.builtin.inserting import Insert
from caprig.skills.builtin.pushing import Push
from caprig.skills.builtin.standing import StandUp

SKILLS: tuple[type[SkillSpec], ...] = (
    Pick,
    PlaceHeld,
    Put,
    Stack,
    LineUp,
    OpenDrawer,
    CloseDrawer,
    Push,
    StandUp,
    Insert,
)
