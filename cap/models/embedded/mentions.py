"""What an instruction brings up, as an unordered bag: it says nothing of what goes where."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from caprig.cap.models.embedded import vocabulary as words
from caprig.cap.models.embedded.nouns import Nouns, either
from caprig.cap.models.embedded.vocabulary import Mention, Role
from caprig.cap.models.interface import Seen
from caprig.monitors.conditions.naming import matching
from caprig.robot.objects.parts import plain_words

_DECIMAL = r"-?\d{1,3}(?:\.\d+)?"
_SLOT = "(?:slot|compartment|pocket)"
POINT = rf"\(?(?:x ?= ?)?(-?\d\.\d+|0), ?(?:y ?= ?)?({_DECIMAL})\)?"
LENGTH = rf"\b({_DECIMAL}|{either(words.NUMBERS)}) ?(cm|centimet\w+|mm|millimet\w+|m|met\w+)\b"


def find_mentions(instruction: str, objects: Sequence[Seen]) -> list[Mention]:
    text = plain_words(instruction.replace("@", " at ").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    nouns = Nouns(objects)
    text, slots = _take_slots(text, objects)
    text, things = nouns.take(text)
    text = re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text)
    text, colored = nouns.take_bare_colors(text, things)
    things += colored + _implied_group(text, things + colored, objects)
    text, measures = _take_measures(text)
    text, color_match = _take_color_match(text)
    one_each = re.search(r"\b(?:one|a) @ (?:in|into|on|at|to|per) (?:each|every)\b", text)
    # In "the leftmost block on the rightmost one", the noun counts twice.
    again = len(re.findall(r"\bone\b(?<!@ one)|most\b(?! @| one)", text))
    things += [thing for thing in things if thing.role is Role.ONE_OF] * again
    on = (
        [Mention(Role.ON, optional=True)]
        if re.search(rf"\b(?:{words.STRUCTURE['on']}|{words.STRUCTURE['under']}|cover)\b", text)
        else []
    )
    text, keywords = _take_keywords(text)
    if one_each:
        things = [
            replace(thing, role=Role.ALL_OF) if thing.role is Role.ONE_OF else thing for thing in things
        ]
    rest = [*slots, *measures, *color_match, *keywords, *on, *_counts(text), *_unknown_words(text)]
    return _without_restatements([*things, *rest])


def most_steps(instruction: str) -> int:
    """A bound on the number of steps: one for each clause, or for each "on" in "a on b on c"."""
    text = plain_words(instruction)
    return max(1 + len(re.findall(words.STEP_BREAKS, text)), len(re.findall(r"\bon(?:to)?\b", text)))


def find_keywords(text: str) -> list[tuple[re.Match[str], list[Mention]]]:
    """Keywords that do not overlap, in a text whose nouns have been taken."""
    found: list[tuple[re.Match[str], list[Mention]]] = []
    for pattern, meaning in words.KEYWORDS:
        for match in re.finditer(rf"\b(?:{pattern})\b", text):
            if all(match.end() <= other.start() or other.end() <= match.start() for other, _ in found):
                found.append((match, meaning))
    return found


def _without_restatements(mentions: list[Mention]) -> list[Mention]:
    """Drop "block" when "blocks" is there, and the group itself when a tower's members are all named."""
    roles = Counter(mention.role for mention in set(mentions))
    if roles[Role.TOWER] and roles[Role.OBJECT] >= 3 and not roles[Role.OTHERS]:
        return [one for one in mentions if one.role not in (Role.ALL_OF, Role.ONE_OF, Role.COUNT)]
    return [
        replace(one, optional=True)
        if one.role is Role.ONE_OF and replace(one, role=Role.ALL_OF) in mentions
        else one
        for one in mentions
    ]


def slot_pattern(slot: str) -> str:
    name = either([plain_words(slot)])
    distinct = re.search(r"\d.*[a-z]|[a-z].*\d|" + _SLOT, plain_words(slot))
    pattern = f"{_SLOT} {name}|(?<!in )(?<!into ){name} {_SLOT}" + (f"|{name}" if distinct else "")
    return rf"(?<!\w)(?:{pattern})(?!\w)"


def point_of(match: re.Match[str]) -> str:
    return f"({float(match[1])}, {float(match[2])})"


def gap_of(match: re.Match[str]) -> str:
    """In metres."""
    number, unit = match.groups()
    amount = words.NUMBERS.index(number) + 1 if number in words.NUMBERS else float(number)
    metres = amount * (0.01 if unit[0] == "c" else 0.001 if unit[:2] in ("mm", "mi") else 1)
    return f"{metres:.4g}"


def _take_slots(text: str, objects: Sequence[Seen]) -> tuple[str, list[Mention]]:
    mentions = []
    for slot in dict.fromkeys(slot for thing in objects for slot in thing.slots):
        text, count = re.subn(slot_pattern(slot), "#", text)
        mentions += [Mention(Role.SLOT, slot)] * count
    missing = re.search(rf"\b{_SLOT} (\w+)", text)
    if missing and missing[1] not in words.FILLER:
        mentions.append(Mention(Role.ABSENT, missing[0]))
    text, count = re.subn(rf"\b{_SLOT}s?\b", "#", text)
    return text, mentions + [Mention(Role.SLOT)] * count


def _implied_group(text: str, things: Sequence[Mention], objects: Sequence[Seen]) -> list[Mention]:
    """Words such as "the rest" or "build a tower" speak of a group without naming its kind."""
    implied = re.search(r"\b(?:the rest|the others)\b", text) or (
        not things and re.search(r"\btower\b", text)
    )
    if not implied or any(thing.role is Role.ALL_OF for thing in things):
        return []
    candidates = [seen for thing in things for seen in matching(objects, thing.value)] + list(objects)
    return [Mention(Role.ALL_OF, seen.kind) for seen in candidates if not seen.container][:1]


def _take_measures(text: str) -> tuple[str, list[Mention]]:
    mentions = [Mention(Role.POINT, point_of(match)) for match in re.finditer(POINT, text)]
    text = re.sub(POINT, "#", text)
    mentions += [Mention(Role.GAP, gap_of(match)) for match in re.finditer(LENGTH, text)]
    return re.sub(LENGTH, "#", text), mentions


def _take_color_match(text: str) -> tuple[str, list[Mention]]:
    if not re.search(rf"\b(?:{words.COLOR_WORDS})\b|\b(?:its|their)(?: own)? @", text):
        return text, []
    different = re.search(rf"\b(?:{words.DIFFERENT_WORDS})\b", text)
    text = re.sub(rf"\b(?:{words.COLOR_WORDS}|differ\w*|non|wrong)\b", "#", text)
    return text, [Mention(Role.COLOR_MATCH, "different" if different else "same")]


def _take_keywords(text: str) -> tuple[str, list[Mention]]:
    """The text with each keyword replaced by #, and what the keywords mention."""
    mentions = []
    for match, meaning in sorted(find_keywords(text), key=lambda found: -found[0].start()):
        text = f"{text[: match.start()]}#{text[match.end() :]}"
        mentions += meaning
    return text, mentions[::-1]


def _counts(text: str) -> list[Mention]:
    """How many of a group: "two of the blocks", "any block", but not "all four" or "the four"."""
    pattern = rf"(?<!all )(?<!the )\b(\d+|{either(words.NUMBERS)}|an?|any)(?: of)?(?: the)? @"
    counts = []
    for word in re.findall(pattern, text):
        number = (
            word if word.isdigit() else str(words.NUMBERS.index(word) + 1) if word in words.NUMBERS else "1"
        )
        counts.append(Mention(Role.COUNT, number, optional=word in ("a", "an", "one")))
    return counts


def _unknown_words(text: str) -> list[Mention]:
    """Words after an article that mean nothing here: maybe an object that the scene lacks, maybe chatter."""
    mentions = []
    for word, noun_follows in re.findall(r"\b(?:the|a|an|my|all|every|each) (?=([^\W\d]+)( @)?)", text):
        if word not in words.FILLER and word not in words.NUMBERS:
            mentions.append(Mention(Role.UNKNOWN, word, optional=not noun_follows))
    return mentions
