"""The words for directions and spots on the table, as the arm sees them: left is +y, top is +x."""

SIDES: dict[str, tuple[int, int]] = {
    "left": (0, 1),
    "right": (0, -1),
    "top": (1, 0),
    "far": (1, 0),
    "bottom": (-1, 0),
    "near": (-1, 0),
}

SPOTS: dict[str, tuple[int, int]] = {
    "top left corner": (1, 1),
    "top right corner": (1, -1),
    "bottom left corner": (-1, 1),
    "bottom right corner": (-1, -1),
    "left side": (0, 1),
    "right side": (0, -1),
    "top side": (1, 0),
    "bottom side": (-1, 0),
    "center": (0, 0),
}
"""Each spot's offset from the centre of the work area, in half extents."""

FREE_SPOT = "free spot"

LINES: dict[str, tuple[tuple[int, int], ...]] = {
    "horizontal": ((0, 1),),
    "vertical": ((1, 0),),
    "diagonal": ((1, 1), (1, -1)),
}

_SYNONYMS = {"far": "top", "near": "bottom", "centre": "center", "middle": "center"}


def spot_name(words: str) -> str:
    """The usual spelling of a spot: "Far-left corner" is the "top left corner"."""
    return " ".join(_SYNONYMS.get(word, word) for word in words.lower().replace("-", " ").split())
