"""The ways to say an object, a group or a place of the embedded model's grammar."""

import ast
from ast import Attribute, Call, Constant, List, Name, Slice, Subscript, Tuple, keyword

from caprig.cap.models.embedded.guard.phrasebook import NEVER, any_of, in_a_list, said
from caprig.cap.models.embedded.guard.wording import LIFTED, Wording
from caprig.cap.models.embedded.vocabulary import NUMBERS, ORDINALS, Role
from caprig.cap.models.interface import Seen
from caprig.monitors.conditions.naming import ANY_KIND, matching

_VAGUE_GAPS = {0.03: "a_little", 0.1: "a_lot"}


class Paraphrase:
    """Each method gives a phrasebook pattern, or NEVER for an expression that it does not know."""

    def __init__(self, wording: Wording) -> None:
        self._wording = wording

    def one(self, node: ast.expr, subject: str = "") -> str:
        """`subject` is the object being moved, as code, from which "the nearest bowl" is measured."""
        match node:
            case Constant(str(name)) | Call(Name("find"), [Constant(str(name))]):
                return f"({said('named', X=self._wording.object_token(name))} [{LIFTED}])"
            case Call(Name("smallest" | "largest" as size), [group]):
                words = said(f"{size}_of_two" if len(self.members(group)) == 2 else size)
                return said("by_size", SIZE=words, NOUN=self._noun(group), GROUP=self._plural(group))
            case Call(Name("nearest"), [group, Call(Name("beside")) as place]):
                return said("by_neighbour", NOUN=self._noun(group), PLACE=self._beside(place, exactly=True))
            case Call(Name("nearest" | "farthest" as distance), [group, landmark]):
                return self._by_distance(distance, self._noun(group), landmark, subject)
            case Call(Name("nth"), [group, Constant(int(rank)), Constant(str(side))]) if rank <= len(
                ORDINALS
            ):
                parts = {"NOUN": self._noun(group), "END": said(f"{side}_end")}
                outermost = [said("outermost", MOST=said(f"{side}_most"), **parts)] * (rank == 1)
                return any_of([said("by_rank", RANK=ORDINALS[rank - 1], **parts), *outermost])
            case Subscript(group, Constant(0)):
                return said("any_one", NOUN=self._noun(group), GROUP=self._plural(group))
        return NEVER

    def several(self, node: ast.expr) -> str:
        group, exception = self.group_and_exception(node)
        return f"({group} {exception})"

    def group_and_exception(self, node: ast.expr) -> tuple[str, str]:
        """Apart, since "except the red one" may also come first or last in its clause."""
        match node:
            case List(names):
                return in_a_list(map(self.one, names)), ""
            case Subscript(group, Slice(upper=Constant(int(count)))) if count <= len(self.members(group)):
                return said("some", COUNT=number(count), GROUP=self._plural(group)), self._exception(group)
            case Call(Name("find_all")):
                count = len(self.members(node))
                counted = said("both") + "|" + number(count) if count == 2 else number(count)
                return said("whole_group", COUNT=counted, GROUP=self._plural(node)), self._exception(node)
        return NEVER, ""

    def members(self, group: ast.expr) -> list[Seen]:
        """Before any exception."""
        kind, color = _kind_and_color(group)
        found = matching(self._wording.objects, kind, color)
        return [thing for thing in found if kind != ANY_KIND or not thing.container]

    def place(self, node: ast.expr, subject: str) -> str:
        match node:
            case Call(Name("inside"), [Call(Name("find"), [Constant(str(kind))], [keyword("color")])]):
                return said("same_color", GROUP=self._either_number(kind, None))
            case Call(Name("inside"), [Call(Name("other_color"), [Constant(str(kind)), _])]):
                return said("other_color", GROUP=self._either_number(kind, None))
            case Call(Name("inside"), [Subscript(group, Name("i"))]):
                return said("a_container_each", GROUP=self._either_number(*_kind_and_color(group)))
            case Call(Name("inside"), [container]):
                return said("inside", X=self.one(container, subject))
            case Call(Name("on"), [support]):
                return said("on_top", X=self.one(support, subject))
            case Call(Name("at"), [Constant(str(name))]):
                return spot(name)
            case Call(Name("at"), [Tuple() as point]):
                return said("point", X=self._wording.token(Role.POINT, str(ast.literal_eval(point))))
            case Call(Name("at"), [Subscript(Name("corners"))]):
                return said("a_corner_each")
            case Call(Name("beside")):
                return self._beside(node, exactly=False)
            case Call(Name("between"), [first, second]):
                return said("between", X=self.one(first), Y=self.one(second))
            case Subscript(Attribute(tray, "slots"), Constant(str(slot))):
                return said("slot", SLOT=self._wording.token(Role.SLOT, slot), X=self.one(tray))
            case Subscript(Call(Name("list"), [Call(Attribute(Attribute(tray, "slots")))]), Name("i")):
                return said("a_slot_each", X=self.one(tray))
            case Call(Name("nearest_corner" | "farthest_corner" as name), [landmark]):
                distance = name.removesuffix("_corner")
                if ast.unparse(landmark) in (subject, f"find({subject})"):
                    return said("corner_by_own_distance", DISTANCE=said(distance))
                return said("corner_by_distance", RELATION=said(f"{distance}_to"), X=self.one(landmark))
            case Call(Name("shifted"), [_, Constant(str(side)), Constant(float(gap) | int(gap))]):
                return said("shifted", GAP=self.gap(gap), WAY=said(f"{side}_way"))
        return NEVER

    def gap(self, metres: float) -> str:
        vague = [said(_VAGUE_GAPS[metres])] if metres in _VAGUE_GAPS else []
        return any_of([self._wording.token(Role.GAP, f"{metres:.4g}"), *vague])

    def _by_distance(self, distance: str, noun: str, landmark: ast.expr, subject: str) -> str:
        if ast.unparse(landmark) == subject:
            return said("by_own_distance", DISTANCE=said(distance), NOUN=noun)
        parts = {"DISTANCE": said(distance), "RELATION": said(f"{distance}_to"), "NOUN": noun}
        if isinstance(landmark, Call):
            # A spot's own pattern starts with its preposition: "closest to the left side".
            return f"({said('which', NOUN=noun)} {said(distance)} {self.place(landmark, '')})"
        return said("by_distance", X=self.one(landmark), **parts)

    def _beside(self, node: ast.expr, exactly: bool) -> str:
        match node:
            case Call(_, [landmark, Constant(str(side))], gaps):
                other = self.one(landmark)
                sides = [said(f"{side}_of", X=other), *[said("next_to", X=other)] * (not exactly)]
                return " ".join([*(self.gap(ast.literal_eval(gap.value)) for gap in gaps), any_of(sides)])
        return NEVER

    def _exception(self, group: ast.expr) -> str:
        without = next((one.value for one in getattr(group, "keywords", ()) if one.arg == "without"), None)
        parts = [] if without is None else without.elts if isinstance(without, List) else [without]
        if _kind_and_color(group)[0] == ANY_KIND:
            containers = {thing.name for thing in self._wording.objects if thing.container}
            parts = [part for part in parts if getattr(part, "value", None) not in containers]
        if not parts:
            return ""
        return said("except", X=in_a_list(any_of([self.one(part), self.several(part)]) for part in parts))

    def _noun(self, group: ast.expr) -> str:
        return self._wording.token(Role.ONE_OF, *_kind_and_color(group))

    def _plural(self, group: ast.expr) -> str:
        return self._wording.token(Role.ALL_OF, *_kind_and_color(group))

    def _either_number(self, kind: str, color: str | None) -> str:
        return any_of(self._wording.token(role, kind, color) for role in (Role.ONE_OF, Role.ALL_OF))


def spot(name: str) -> str:
    if not name.endswith("corner"):
        return said(name.replace(" ", "_"))
    row, column, _ = name.split()
    return any_of([said("corner", ROW=said(row), COLUMN=said(column), PLAIN_ROW=row), said("any_corner")])


def number(count: int) -> str:
    return any_of([str(count), *NUMBERS[max(count - 1, 0) : count]])


def _kind_and_color(group: ast.expr) -> tuple[str, str | None]:
    match group:
        case Call(Name("find_all"), [Constant(str(kind))], keywords):
            colors = (ast.literal_eval(one.value) for one in keywords if one.arg == "color")
            return kind, next(colors, None)
    return "", None
