"""What kind of thing a name says that an object is."""

import re

from caprig.robot.objects.parts import COLORS, plain_words

_ASIDE = re.compile(r"\(.*?\)|\[.*?\]")
_AFTER_THE_NOUN = re.compile(r"[,:;/]| - | (?:of|on|in|at|with|for|from|near|by|under|behind|beside|to) ")
_LABEL = re.compile(r"\w|\d\w*|[a-z]\d+|i{1,3}|iv|vi{1,3}|ix")
_QUALIFIERS = {
    *COLORS,
    *("no", "nr", "number", "copy", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"),
    *("tiny", "small", "little", "medium", "big", "large", "long", "short", "tall", "wide", "thin", "heavy"),
    *("left", "right", "near", "far", "front", "back", "middle", "upper", "lower", "old", "new", "spare"),
}


def kind_in(name: str) -> str | None:
    """Its head noun: "block" for "block A", "block_2", "pink block (small)" and "block of wood"."""
    text = plain_words(name)
    for phrase in (_AFTER_THE_NOUN.split(_ASIDE.sub(" ", text))[0], text):
        words = [re.sub(r"(?<=[^\W\d]{3})\d+$", "", word) for word in re.findall(r"\w+", phrase)]
        named = [word for word in words if not _LABEL.fullmatch(word)]
        # "big orange" has only qualifiers, so the last is the noun.
        for word in reversed([word for word in named if word not in _QUALIFIERS] or named or words):
            if not word.isdigit():
                return word
    return None
