"""Which objects a name in a program refers to."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, TypeVar

from caprig.robot.objects.parts import Part, plain_words

ANY_KIND = "object"


class Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def color(self) -> str: ...


class _Label(NamedTuple):
    name: str
    kind: str
    color: str


N = TypeVar("N", bound=Named)


def matching(objects: Iterable[N], words: str, color: str | None = None) -> list[N]:
    """The objects that `words` describe: a name, a name without its number or a kind, after any colour."""
    wanted = {plain_words(words), without_article(words)}
    found = []
    for thing in objects:
        name = plain_words(thing.name)
        nouns: tuple[str, ...] = (name, without_number(name), plain_words(thing.kind), ANY_KIND)
        # A part is found through its object, or by its full name.
        nouns = nouns[:1] if getattr(thing, "is_part", False) else nouns
        phrases = (*nouns, *(f"{thing.color} {noun}" for noun in nouns))
        if wanted.intersection(phrases) and (color is None or plain_words(color) == thing.color):
            found.append(thing)
    return found


def could_match(part: Part, words: str, color: str | None = None) -> bool:
    """Whether they describe an object of this entry of the catalogue, in any of its colours."""
    return bool(matching((_Label(part.name, part.kind, own) for own in part.colors), words, color))


def named(objects: Iterable[N], words: str, color: str | None = None) -> list[N]:
    """Like `matching`, but an object with exactly that name wins over the rest of its kind."""
    found = matching(objects, words, color)
    exact = (plain_words(words), without_article(words))
    return [thing for thing in found if plain_words(thing.name) in exact] or found


def without_article(words: str) -> str:
    return plain_words(words).removeprefix("the ")


def without_number(name: str) -> str:
    stem, _, last = name.rpartition(" ")
    return stem if stem and last.isdigit() else name
