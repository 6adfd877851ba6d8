"""The English words that switch parts of the grammar on. A word offers a choice; the model makes it."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Role(StrEnum):
    OBJECT = auto()
    LEFT_OUT = auto()
    ABSENT = auto()
    UNKNOWN = auto()
    ALL_OF = auto()
    ONE_OF = auto()
    COUNT = auto()
    SLOT = auto()
    SPOT = auto()
    POINT = auto()
    CORNER = auto()
    SIDE = auto()
    OFFSET = auto()
    LEVEL = auto()
    GAP = auto()
    BESIDE = auto()
    BETWEEN = auto()
    TABLE = auto()
    DISTANCE = auto()
    SIZE = auto()
    ORDINAL = auto()
    EXCEPT = auto()
    OTHERS = auto()
    COLOR_MATCH = auto()
    TOWER = auto()
    LINE = auto()
    ON = auto()
    HOLD = auto()
    UNSUPPORTED = auto()
    SKILL = auto()


@dataclass(frozen=True)
class Mention:
    """Something that an instruction brings up. An answer has to use it, unless it is `optional`.

    `value` is spelled as the API spells it; `color` narrows a group.
    """

    role: Role
    value: str = ""
    color: str | None = None
    optional: bool = False


SYNONYMS = (
    ("block", "cube", "brick", "box"),
    ("bowl", "dish", "basin", "container"),
    ("tray", "rack", "bin", "container"),
    ("ball", "sphere"),
    ("can", "tin"),
    ("cylinder",),
)
ANYTHING = ("object", "thing", "item", "piece", "part")
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
ORDINALS = ("first|1st", "second|2nd", "third|3rd", "fourth|4th", "fifth|5th", "sixth|6th")

FILLER = frozenset(
    """
    a above across after again against air all along also an and another any are area arm around as at atop
    away back be before being below beneath both but by can carefully center centre cm color colors colour
    colours corner could different direction distinct do does down each edge end ending ends entire every
    finally first followed available small big large tiny shiny neat tall given loose empty
    for four from front gap gently go goes going gripper ground hand has have height here highest hold i if in
    inside instead into is it its just keep last lastly leave lies little look lot lowest me middle move must
    my needs next nice not now of off on once one ones only onto or order other others out over own pick place
    plastic please position possible put region remaining resting rests rest right robot s same separate set
    should side single sit sits sitting slowly so spot stands straight surface table tabletop than that the
    their them then there these they this those three to together too top toward towards two under
    underneath up upon use using very wait way we when where which while whole will with within without
    wooden work workspace would you your
    """.split()  # noqa: SIM905
)
"""Words that cannot be the name of an object that is missing from the scene."""

EXCEPT_WORDS = (
    "except(?: for)?|but(?: not)?|other than|apart from|aside from|excluding|besides|leave|leaving(?: out)?"
    "|(?:not|don't) move"
)

_TOP, _BOTTOM = "top|far|back|upper|rear", "bottom|near|front|lower"
_OF_AN_OBJECT = r"(?: hand)?(?: side)?(?= of (?:(?:the )?(?:\w+ )?@|it\b|that\b))"
_EDGE = "(?: hand)? (?:side|edge)|(?= of the (?:table|work))"


def _corner(row_words: str, row: str, column: str) -> tuple[str, list[Mention]]:
    words = f"(?:{row_words}) {column}(?: hand)?(?: corner)?|{column} (?:{row_words}) corner"
    return words, [Mention(Role.SPOT, f"{row} {column} corner")]


def _side(side: str) -> Mention:
    return Mention(Role.SIDE, side)


_FIRST = Mention(Role.ORDINAL, "1", optional=True)

KEYWORDS: list[tuple[str, list[Mention]]] = [
    (r"right(?= (?:next|beside|on|onto|in|into|inside|at|behind|now|away|above|below)\b)(?<!the right)", []),
    (
        r"on(?: the)? top of (?:each other|one another|the other|another)|on (?:each other|one another)",
        [Mention(Role.TOWER)],
    ),
    (r"(?:on|onto)(?: the)? top of(?! the (?:table|work))|(?:from|off) the table|so far|top(?= the @)", []),
    (r"(?:next to|beside) (?:each other|one another)|side by side", [Mention(Role.LINE, "horizontal")]),
    *(
        (f"(?:{words}){_OF_AN_OBJECT}|(?:(?<=its )|(?<=@'s ))(?:{words})", [Mention(Role.OFFSET, side)])
        for words, side in (("left", "left"), ("right", "right"), (_TOP, "top"), (_BOTTOM, "bottom"))
    ),
    (r"behind|beyond", [Mention(Role.OFFSET, "top")]),
    (r"above", [Mention(Role.OFFSET, "top", optional=True)]),
    (r"below", [Mention(Role.OFFSET, "bottom", optional=True)]),
    (r"far left(?! corner)", [_side("left")]),
    (r"far right(?! corner)", [_side("right")]),
    *(
        _corner(words, row, column)
        for words, row in ((_TOP, "top"), (_BOTTOM, "bottom"))
        for column in ("left", "right")
    ),
    (r"left to right|right to left", [Mention(Role.LINE, "horizontal", optional=True)]),
    (r"(?:front to back|back to front|near to far|far to near)", [Mention(Role.LINE, "vertical")]),
    (r"left ?most", [_side("left"), _FIRST]),
    (r"right ?most", [_side("right"), _FIRST]),
    (
        r"(?:top|back|upper) ?most|f[au]rthest (?:away )?from (?:the robot|the arm|you)",
        [_side("top"), _FIRST],
    ),
    (
        r"(?:bottom|front) ?most|(?:closest|nearest)(?: to)? (?:the robot|the arm|you)",
        [_side("bottom"), _FIRST],
    ),
    (f"(?:{_TOP})(?:{_EDGE})|(?<=the )(?:back|rear)", [_side("top")]),
    (f"(?:{_BOTTOM})(?:{_EDGE})|front", [_side("bottom")]),
    (r"forwards?", [_side("top")]),
    (r"backwards?", [_side("bottom")]),
    (r"(?<=on )top(?! (?:side|edge))", [Mention(Role.LEVEL, "top", optional=True)]),
    (r"top", [Mention(Role.LEVEL, "top")]),
    (r"bottom", [Mention(Role.LEVEL, "bottom")]),
    (r"base|lowest", [Mention(Role.LEVEL, "bottom", optional=True)]),
    (r"middle(?! of)", [Mention(Role.LEVEL, "middle")]),
    (r"(?:middle|center|centre) of(?= (?:the )?@)", []),
    (r"middle|center|centre", [Mention(Role.SPOT, "center")]),
    (r"left", [_side("left")]),
    (r"right", [_side("right")]),
    (
        r"corners|(?:different|separate|own|each|every) corner|corner (?:of its own|each)",
        [Mention(Role.CORNER, "several")],
    ),
    (r"corner", [Mention(Role.CORNER)]),
    (r"a (?:little|tiny)(?: bit)?|a bit|slightly", [Mention(Role.GAP, "0.03", optional=True)]),
    (r"a lot|a long way|a good way|(?:far|well)(?= (?:to|@|away|off)\b)", [Mention(Role.GAP, "0.1")]),
    (r"closest|nearest|closer|nearer", [Mention(Role.DISTANCE, "nearest")]),
    (r"f[au]rthest|f[au]rther|most distant", [Mention(Role.DISTANCE, "farthest")]),
    (r"next to|beside|near|close to|alongside|adjacent", [Mention(Role.BESIDE)]),
    (r"between", [Mention(Role.BETWEEN)]),
    (r"smallest|tiniest|littlest|smaller", [Mention(Role.SIZE, "smallest")]),
    (r"largest|biggest|larger|bigger", [Mention(Role.SIZE, "largest")]),
    (r"(?:small|little|tiny)(?= @| one)", [Mention(Role.SIZE, "smallest", optional=True)]),
    (r"(?:big|large|huge)(?= @| one)", [Mention(Role.SIZE, "largest", optional=True)]),
    (r"size", [Mention(Role.SIZE)]),
    *(
        (
            f"(?:{words})(?= (?:@|one|from|closest|nearest|largest|smallest))",
            [Mention(Role.ORDINAL, str(number))],
        )
        for number, words in enumerate(ORDINALS, 1)
    ),
    (EXCEPT_WORDS, [Mention(Role.EXCEPT, optional=True)]),
    (r"remaining|rest|others?|else", [Mention(Role.OTHERS, optional=True)]),
    (r"stack(?:s|ed|ing)?|towers?|piled?", [Mention(Role.TOWER)]),
    (r"horizontal(?:ly)?", [Mention(Role.LINE, "horizontal")]),
    (r"vertical(?:ly)?|column", [Mention(Role.LINE, "vertical")]),
    (r"diagonal(?:ly)?", [Mention(Role.LINE, "diagonal")]),
    (r"lined?|row|align", [Mention(Role.LINE)]),
    (r"pick|lift|raise|grab|grasp|grip|hold|holding|take|get|fetch", [Mention(Role.HOLD, optional=True)]),
    (r"table|down|off|out|aside|unstack|remove|(?:free|empty) \w+", [Mention(Role.TABLE, optional=True)]),
    (
        r"rotate|turn(?!.* into)|flip|spin|swap|exchange|pour|shake|paint|upside|upright|unless|if",
        [Mention(Role.UNSUPPORTED)],
    ),
]
"""Patterns in order of precedence, each with what it mentions. An @ stands for an object's name."""

COLOR_WORDS = r"colou?r(?:s|ed)?|(?:mis|un|non)?match(?:es|ed|ing)?|corresponding|respective"
DIFFERENT_WORDS = r"differ\w*|mismatch\w*|unmatch\w*|non ?matching|not|no|\w+n't|wrong|another|other|unlike"
STEP_BREAKS = r"(?:[,;.]\s+|\b(?:and|then|after|before|while|with|once|followed|plus)\b\s*)+"

STRUCTURE = {
    "on": "on|onto|atop|upon|over",
    "to": "in|into|inside|to|at",
    "under": "under|underneath|beneath|below",
    "cover": "cover|covered|topped|fill|contains?|have|has|gets?|receives?|supports?",
    "and": "and|then|[,;:]",
    "before": "before|after",
    "it": "it|that|them",
    "by": "by",
    "with": "with",
    "from": "from",
    "not": "not|never",
    "@": "@",
}
"""The small words that show how an instruction is built, used only to find examples built the same way."""
