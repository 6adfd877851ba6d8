"""Finds the scene's objects, and objects that it lacks, among the words of an instruction."""

import re
from collections.abc import Callable, Iterable, Sequence

from caprig.cap.models.embedded.vocabulary import (
    ANYTHING,
    EXCEPT_WORDS,
    FILLER,
    NUMBERS,
    SYNONYMS,
    Mention,
    Role,
)
from caprig.cap.models.interface import Seen
from caprig.monitors.conditions.naming import ANY_KIND, matching, named, without_number
from caprig.robot.objects.parts import COLORS, plain_words

_PACKAGES = ("can", "bottle", "box", "carton", "jar")
"""A mustard bottle may be called the mustard, but a tomato soup can is no tomato."""
_AND = r"(?:, and |, | and )"
_NOT_A_LABEL = r" ?(?:cm|mm|m\b|centi|milli|met|on top of (?:the other|another)|by|at a)|\.\d"
_NUMBER = rf"(?:\d+|{'|'.join(NUMBERS)})\b(?!{_NOT_A_LABEL})"
_NOT_TO_MOVE = r"\b(?:off|off of|off the top of|out of|touch|touching|disturb|disturbing) (?:the )?$"
_LEFT_OUT = rf"\b(?:{EXCEPT_WORDS})(?: (?:the )?(?:@|\w+(?: \w+)?)(?:,|,? and))* (?:the )?$"
_WHERE_IT_IS = r"\b(?:from|(?:that|which) is (?:on|in|under|on top of|inside)) (?:the )?$"


Spell = Callable[[list[Mention], re.Match[str]], str]
"""What to leave in the place of a phrase, given what it mentions."""


def _at_sign(*_: object) -> str:
    return "@"


def either(words: Iterable[str]) -> str:
    """A pattern for any one of some literal words, longest first."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) + ")"


class Nouns:
    """The words for one scene's objects."""

    def __init__(self, objects: Sequence[Seen]) -> None:
        self._objects = objects
        self._colors = {*COLORS, *(thing.color for thing in objects if thing.color)}
        self._singular = self._spellings()
        self._plural = {
            word + ("es" if word.endswith(("s", "x", "sh", "ch")) else "s"): noun
            for word, noun in self._singular.items()
        }

    def take(self, text: str, spell: Spell = _at_sign) -> tuple[str, list[Mention]]:
        """`text` with an @ in place of each noun phrase, and what those phrases mention."""
        color, noun = either(self._colors), either([*self._singular, *self._plural])
        text = re.sub(rf"\b({color})[- ]colou?red\b", r"\1", text)
        text = re.sub(rf"\b({noun}|one) (?:that is|which is|that's|colou?red) ({color})\b", r"\2 \1", text)
        text = re.sub(rf"\bnon[- ]?({color}) ({noun})\b", r"\2 except \1", text)
        text = re.sub(rf"\b(?:that|which) (?:are not|aren't|is not|isn't) (?={color}\b)", "except ", text)
        text = re.sub(r"\beverything\b|\ball(?= but\b| except\b)", "all objects", text)
        text = re.sub(r"\bcan (?=you\b|we\b|i\b)", "", text)
        phrase = (
            rf"(?<!\w)(?P<colors>(?:{color}{_AND}(?:the )?)*{color} (?:wooden |plastic )?)?(?P<noun>{noun})"
            rf"(?: (?:number |#)?(?P<numbers>{_NUMBER}(?:{_AND}{_NUMBER})*))?(?!\w)"
        )
        mentions: list[Mention] = []

        def note(match: re.Match[str]) -> str:
            found = self._read(match)
            mentions.extend(self._in_context(found, match.string[: match.start()]))
            return spell(found, match)

        return re.sub(phrase, note, text), mentions

    def take_bare_colors(
        self, text: str, earlier: Sequence[Mention], spell: Spell = _at_sign
    ) -> tuple[str, list[Mention]]:
        """The same for colours with no known noun: "the red one", "red on blue", but also "the red mug"."""
        kinds = {thing.kind for mention in earlier for thing in matching(self._objects, mention.value)}
        mentions: list[Mention] = []

        def note(match: re.Match[str]) -> str:
            before = text[: match.start()]
            mention = self._read_color(match["color"], match["following"], before, kinds)
            mentions.extend(self._in_context([mention], before))
            return spell([mention], match)

        bare = rf"\b(?P<color>{either(self._colors)})\b(?= (?P<following>[a-z]+)|)"
        return re.sub(bare, note, text), mentions

    def _read_color(self, color: str, following: str | None, before: str, kinds: set[str]) -> Mention:
        if following and following not in FILLER | self._colors:
            return Mention(Role.ABSENT, f"{color} {following}")
        pool = list(self._objects)
        if re.search(r"\b(?:in|into|inside) (?:the )?$", before):
            pool = [thing for thing in pool if thing.container] or pool
        else:
            if following in ("one", "ones"):
                pool = [thing for thing in pool if thing.kind in kinds] or pool
            pool = [thing for thing in pool if not thing.container] or pool
        found = [thing for thing in pool if thing.color == color]
        found = [thing for thing in found if thing.kind in kinds] or found
        if not found:
            return Mention(Role.ABSENT, f"{color} {pool[0].kind if pool else ANY_KIND}")
        if len(found) == 1:
            return Mention(Role.OBJECT, f"{color} {found[0].kind}")
        kind = found[0].kind if len({thing.kind for thing in found}) == 1 else ANY_KIND
        return Mention(Role.ALL_OF if following == "ones" else Role.ONE_OF, kind, color)

    def _spellings(self) -> dict[str, str]:
        """Each word for an object or a kind, mapped to the words that `find` knows it by."""
        spellings: dict[str, str] = {}
        for thing in self._objects:
            name = plain_words(thing.name)
            first, _, rest = name.partition(" ")
            stem = without_number(rest if rest and first in self._colors else name)
            spellings |= {stem: stem, plain_words(thing.kind): plain_words(thing.kind)}
        known = list(spellings)
        for family in SYNONYMS:
            if present := next((word for word in family if word in known), None):
                spellings = dict.fromkeys(family, present) | spellings
        for stem in known:
            first, _, rest = stem.partition(" ")
            if (
                rest in _PACKAGES
                and first not in FILLER
                and [s.split()[0] for s in known if s].count(first) == 1
            ):
                spellings.setdefault(first, stem)
        loose = {plain_words(thing.kind) for thing in self._objects if not thing.container}
        anything = loose.pop() if len(loose) == 1 else ANY_KIND
        absent = {word: word for family in SYNONYMS for word in family}
        spellings.pop("", None)
        return absent | dict.fromkeys(ANYTHING, anything) | spellings

    def _read(self, match: re.Match[str]) -> list[Mention]:
        plural = match["noun"] not in self._singular
        noun = (self._plural if plural else self._singular)[match["noun"]]
        colors = re.findall(rf"\b{either(self._colors)}\b", match["colors"] or "")
        words = re.findall(_NUMBER, match["numbers"] or "")
        endings = [f" {NUMBERS.index(word) + 1 if word in NUMBERS else word}" for word in words] or [""]
        every = re.search(r"\b(?:each|every)(?: single| other| remaining)? $", match.string[: match.start()])
        mentions = []
        for color in colors or [None]:
            for ending in endings:
                words_for_it = f"{color} {noun}{ending}" if color else noun + ending
                found = named(self._objects, words_for_it)
                if not found:
                    mentions.append(Mention(Role.ABSENT, words_for_it))
                elif len(found) == 1 and (color or ending or not (plural or every)):
                    exact = plain_words(found[0].name) == words_for_it
                    mentions.append(Mention(Role.OBJECT, found[0].name if exact else words_for_it))
                else:
                    mentions.append(Mention(Role.ALL_OF if plural or every else Role.ONE_OF, noun, color))
        return mentions

    @staticmethod
    def _in_context(mentions: list[Mention], before: str) -> list[Mention]:
        """Objects that are to stay put, or only say where another one is now, are not for moving."""
        if all(mention.role is Role.OBJECT for mention in mentions):
            if re.search(_NOT_TO_MOVE, before):
                return []
            if re.search(_LEFT_OUT, before):
                return [Mention(Role.LEFT_OUT, one.value, optional=True) for one in mentions]
            if re.search(_WHERE_IT_IS, before):
                return [Mention(one.role, one.value, one.color, optional=True) for one in mentions]
        return mentions
