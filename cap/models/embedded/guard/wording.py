"""An instruction as plain words in their order, with a token such as @3 for each thing that it names."""

import re
from collections.abc import Sequence

from caprig.cap.models.embedded.guard.phrasebook import compiled, said
from caprig.cap.models.embedded.mentions import LENGTH, POINT, gap_of, point_of, slot_pattern
from caprig.cap.models.embedded.nouns import Nouns
from caprig.cap.models.embedded.vocabulary import ANYTHING, Mention, Role
from caprig.cap.models.interface import Seen
from caprig.monitors.conditions.naming import matching, named
from caprig.robot.objects.parts import plain_words

LIFTED = "@lifted"
"""In the place of "off the blue block", where that is where the object is."""
_FILLERS = (
    r"^(?:(?:could|can|would|will) )?you\b|\bi (?:want|need|would like) you to\b"
    r"|\bfor me\b|\bthanks?(?: you)?\b"
    r"|\b(?:the|please|kindly|just|now|directly|carefully|gently|right(?= next to))\b"
)
"""All that may be passed over."""
_SPELLINGS = {
    "an": "a",
    "centre": "center",
    **dict.fromkeys(("colour", "colours", "colors"), "color"),
    "putting": "put",
    "placing": "place",
    "moving": "move",
    "stacking": "stack",
    "dropping": "drop",
}
_PREPOSITION = r"\b(?:to|of|on|onto|beside|near|behind|from|under|above|below) (?:the )?$"


class Wording:
    def __init__(self, objects: Sequence[Seen]) -> None:
        self.objects, self._nouns = objects, Nouns(objects)
        self._tokens: dict[tuple[object, ...], str] = {}

    def token(self, *meaning: object) -> str:
        return self._tokens.setdefault(meaning, f"@{len(self._tokens)}")

    def object_token(self, name: str) -> str:
        """The same for every name of one object."""
        return self.token(Role.OBJECT, *(thing.name for thing in named(self.objects, name)))

    def objects_in(self, text: str) -> list[Seen]:
        """In the order of the words."""
        by_token = {self.object_token(thing.name): thing for thing in self.objects}
        return [by_token[word] for word in text.split() if word in by_token]

    def marked(self, instruction: str) -> str:
        """A space follows every word."""
        text = plain_words(instruction.replace("@", " at ").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
        text = self._mark_nouns(self._mark_slots(text))
        text = re.sub(POINT, lambda match: f" {self.token(Role.POINT, point_of(match))} ", text)
        text = re.sub(rf"(?<!@){LENGTH}", lambda match: self.token(Role.GAP, gap_of(match)), text)
        text = re.sub(_FILLERS, " ", re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text))
        words = [_SPELLINGS.get(word, word) for word in re.findall(r"[@\w']+|[^\s\w]", text)]
        text = re.sub(r"(?:[,;:.!?] )+", ", ", "".join(f"{word} " for word in words))
        return self._resolve_references(text.removeprefix(", ").removesuffix(", "))

    def _mark_slots(self, text: str) -> str:
        for slot in dict.fromkeys(slot for thing in self.objects for slot in thing.slots):
            text = re.sub(slot_pattern(slot), self.token(Role.SLOT, slot), text)
        return text

    def _mark_nouns(self, text: str) -> str:
        def spell(mentions: list[Mention], _: re.Match[str]) -> str:
            return " and ".join(map(self._token_of, mentions))

        def spell_noun(mentions: list[Mention], match: re.Match[str]) -> str:
            # "Everything" leaves containers out, which is only safe to assume if they are all alike.
            is_vague = match["noun"].removesuffix("s") in ANYTHING
            containers = {thing.kind for thing in self.objects if thing.container}
            return match[0] if is_vague and len(containers) > 1 else spell(mentions, match)

        def spell_color(mentions: list[Mention], match: re.Match[str]) -> str:
            # "Next to the red one", when both blocks and bowls have been named.
            rivals = {thing.kind for thing in self.objects if thing.color == match["color"]} & kinds
            is_unclear = len(rivals) > 1 and re.search(_PREPOSITION, match.string[: match.start()])
            return match[0] if is_unclear else f"{spell(mentions, match)} @bare"

        text, mentions = self._nouns.take(text, spell_noun)
        kinds = {thing.kind for mention in mentions for thing in matching(self.objects, mention.value)}
        return re.sub(
            r" @bare(?: ones?\b)?", "", self._nouns.take_bare_colors(text, mentions, spell_color)[0]
        )

    def _token_of(self, mention: Mention) -> str:
        if mention.role is Role.OBJECT:
            return self.object_token(mention.value)
        return self.token(mention.role, mention.value, mention.color)

    def _resolve_references(self, text: str) -> str:
        """Spells out "the largest one", "that bowl", and "off the blue block" where that is true."""
        meanings = {token: meaning for meaning, token in self._tokens.items()}
        words: list[str] = []
        for word in text.split():
            role, *noun = meanings.get(word, (None,))
            if word == "one" and words and words[-1].endswith(("est", "most")):
                nouns = (one for one in reversed(words) if meanings.get(one, (None,))[0] is Role.ONE_OF)
                word = next(nouns, word)
            elif role is Role.ONE_OF and words[-1:] == ["that"]:
                earlier = {thing.name for thing in matching(self.objects_in(" ".join(words)), str(noun[0]))}
                word = self.object_token(earlier.pop()) if len(earlier) == 1 else word
            words.append(word)
        text = "".join(f"{word} " for word in words)
        for thing in self.objects:
            source = self.object_token(thing.rests_on) if thing.rests_on else "table"
            token = self.object_token(thing.name)
            text = re.sub(compiled(f"{token} {said('source')} {source}"), f"{token} {LIFTED} ", text)
        return text
