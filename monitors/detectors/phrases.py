"""What a description says that can be checked without the detector."""

import re
from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.colors import Colors, color_name, could_be
from caprig.robot.errors import InputError
from caprig.robot.objects.parts import COLORS, plain_words

MAX_CHARACTERS = 200
_ARTICLES = {"the", "a", "an", "my", "that", "this"}
_SHADES = {name: (name,) for name in COLORS} | {
    # Lamps and white balance move a colour to its neighbour, and people's names overlap.
    "green": ("green", "cyan"),
    "blue": ("blue", "cyan"),
    "purple": ("purple", "pink"),
    "pink": ("pink", "purple"),
    "dark": ("black",),
    "teal": ("cyan", "green"),
    "turquoise": ("cyan",),
    "violet": ("purple",),
    "magenta": ("purple", "pink"),
    "silver": ("gray", "white"),
    "gold": ("yellow", "orange", "brown"),
}
_SIZES = {"small": -1, "smaller": -1, "smallest": -1, "little": -1, "tiny": -1}
_SIZES |= {"large": 1, "larger": 1, "largest": 1, "big": 1, "bigger": 1, "biggest": 1}
# After these, words describe a part or a neighbour: "the jar with a red lid".
_ASIDES = {"with", "of", "in", "on", "near", "next", "beside", "behind", "under"}
_NOT_COLORS = (
    "orange juice",
    "green tea",
    "black tea",
    "black pepper",
    "red wine",
    "white wine",
    "brown sugar",
)
_LEAST_SHARE = 0.25
_DARK = 60
_FAINTEST = 0.1


@dataclass(frozen=True)
class Phrase:
    subject: str
    """What the detector is asked for: the phrase without its article, colours and size."""
    colors: tuple[str, ...]
    size: int
    """1 for the largest of several, -1 for the smallest, else 0."""

    def suits(self, pixels: Colors) -> bool:
        """Whether an object that shows these RGB pixels (n, 3) has every colour that is named."""
        return all(_has_color(pixels, word, _LEAST_SHARE / len(self.colors)) for word in self.colors)


def read_phrase(text: str) -> Phrase:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A description has at most {MAX_CHARACTERS} characters, not {len(text)}.")
    words = re.findall(r"[^\W_]+(?:'\w+)?", plain_words(text))
    if not (words := words[1:] if words and words[0] in _ARTICLES else words):
        raise InputError(f'{text!r} describes nothing. Give a phrase such as "the mustard bottle".')
    noun = next((index for index, word in enumerate(words[1:]) if word in _ASIDES), len(words) - 1)
    colors: list[str] = []
    size, rest = 0, []
    for index, word in enumerate(words[:noun]):
        following = words[index + 1]
        if (
            word in ("dark", "light", "bright", "pale") or (colors and word == "and")
        ) and following in _SHADES:
            continue
        if word in _SHADES and f"{word} {following}" not in _NOT_COLORS:
            colors.append(word)
        elif word in _SIZES:
            size = _SIZES[word]
        else:
            rest.append(word)
    return Phrase(" ".join([*rest, *words[noun:]]), tuple(colors), size)


def _has_color(pixels: Colors, word: str, share: float) -> bool:
    shades, dark = _SHADES[word], pixels.max(axis=1) < _DARK
    if color_name(pixels) in shades:
        return True
    if word in ("black", "dark"):
        return bool(dark.mean() > 2 * share)
    # Lamps tint black print, so only the lit pixels count.
    if (np.any([could_be(pixels, shade) for shade in shades], axis=0) & ~dark).mean() > share * (
        1 + (word == "white")
    ):
        return True
    # A pale tint counts where it covers nearly the whole object.
    tinted = np.ptp(pixels, axis=1) > _FAINTEST * pixels.max(axis=1)
    deepened = (
        (pixels - 0.8 * pixels.min(axis=1, keepdims=True)) * 255 / (pixels.max(axis=1, keepdims=True) + 1.0)
    )
    return bool((could_be(deepened.astype(np.uint8), shades[0]) & tinted & ~dark).mean() > 0.5)
