"""The ways to say a whole step, as one clause."""

import ast
from ast import Call, Constant, Expr, For, Name

from caprig.cap.models.embedded.guard.paraphrase import Paraphrase
from caprig.cap.models.embedded.guard.phrasebook import NEVER, any_of, in_a_list, said
from caprig.cap.models.embedded.guard.wording import Wording
from caprig.cap.models.embedded.vocabulary import Role

_LEVELS = {"bottom": "at_the_bottom", "middle": "in_the_middle", "top": "on_the_top"}
_OTHER_END = {"bottom": "top", "top": "bottom", "largest": "smallest", "smallest": "largest"}


class Clauses:
    def __init__(self, wording: Wording) -> None:
        self._wording, self._say = wording, Paraphrase(wording)

    def of(self, line: str) -> str:
        """The pattern for a line as the model spells it."""
        match ast.parse(line).body[0]:
            case Expr(Call(Name("put"), [subject, place])):
                return self._put(self._say.one(subject), place, ast.unparse(subject))
            case Expr(Call(Name("pick"), [subject])):
                return said("pick", X=self._say.one(subject))
            case For(iter=Call(Name("enumerate"), [group]) | group, body=[Expr(Call(_, [_, place]))]):
                members, exception = self._say.group_and_exception(group)
                plain = self._put(members, place, "b")
                within = self._put(f"{members} {exception}", place, "b")
                return any_of([within, f"{exception} {plain}", f"{plain} {exception}"])
            case Expr(Call(Name("stack"), groups, keywords)):
                levels = [(str(one.arg), one.value) for one in keywords if one.arg != "base"]
                base = "".join(self._say.place(one.value, "") for one in keywords if one.arg == "base")
                return self._tower(groups[0], levels, base) if groups else self._named_tower(levels, base)
            case Expr(Call(Name("line_up"), [group, Constant(str(direction))])):
                way = f"[{said(direction)}]" if direction == "horizontal" else said(direction)
                return said("line", X=self._say.several(group), WAY=way)
        return NEVER

    def _put(self, subject: str, place: ast.expr, code: str) -> str:
        verb, others = said("put_verb"), []
        match place:
            case Call(Name("on"), [support]):
                verb, others = said("put_or_stack"), [said("cover", X=subject, Y=self._say.one(support))]
            case Call(Name("inside"), [container]):
                others = [said("fill", X=subject, Y=self._say.one(container))]
            case Call(Name("at"), [Constant("free spot")]):
                others = [said("take_off", X=subject)]
        return any_of([said("put", VERB=verb, X=subject, PLACE=self._say.place(place, code)), *others])

    def _tower(self, group: ast.expr, levels: list[tuple[str, ast.expr]], base: str) -> str:
        members = self._say.several(group)
        loose = [thing for thing in self._wording.objects if not thing.container]
        is_everything = self._say.members(group) == loose and not self._say.group_and_exception(group)[1]
        tower = any_of([said("tower", X=members), *[said("any_tower")] * is_everything])
        match levels:
            case []:
                return f"{tower} {base}"
            case [(end, Name(size))]:
                ends = {end: size, _OTHER_END[end]: _OTHER_END[size]}
                noun = any_of(self._wording.token(Role.ONE_OF, thing.kind, None) for thing in loose)
                sized = {level: f"{said(word)} [one|{noun}]" for level, word in ends.items()}
                labels = any_of(said(_LEVELS[level], X=words) for level, words in sized.items())
                in_order = said("in_size_order", X=sized["bottom"], Y=sized["top"])
                return f"{tower} {any_of([in_order, said('of_size', X=labels)])}"
        labelled = (said(_LEVELS[level], X=self._say.one(name)) for level, name in levels)
        ways = [f"{tower} [,] with {in_a_list(labelled)}"]
        if [level for level, _ in levels] == ["bottom"]:
            ways.append(said("all_onto", X=members, Y=self._say.one(levels[0][1])))
        return any_of(ways)

    def _named_tower(self, levels: list[tuple[str, ast.expr]], base: str) -> str:
        """The grammar spells each from the bottom and from the top."""
        names = [self._say.one(name) for _, name in levels]
        labels = [said(_LEVELS[level], X=name) for (level, _), name in zip(levels, names, strict=True)]
        order = said("upwards" if levels[0][0] == "bottom" else "downwards")
        listed = said("tower", X=in_a_list(names))
        # A group may head the clause only if the labels then name all of it.
        kinds = {thing.kind for thing in self._wording.objects}
        groups = [ast.parse(f"find_all({kind!r})", mode="eval").body for kind in sorted(kinds)]
        spelled = {getattr(name, "value", None) for _, name in levels}
        whole = [group for group in groups if {thing.name for thing in self._say.members(group)} == spelled]
        head = any_of([said("any_tower"), *(said("tower", X=self._say.several(group)) for group in whole)])
        return any_of(
            [
                f"{listed} {base} {order}",
                f"{listed} {base} {said('with', X=any_of(labels))}",
                f"{head} {base} [,] with {in_a_list(labels)}",
            ]
        )
