"""What the results' displays are made of."""

from collections.abc import Iterable, Sequence
from difflib import unified_diff
from functools import cached_property
from xml.etree.ElementTree import Element

from caprig.cap.notebook.narration import Transcript, fragment
from caprig.cap.rehearsal.animation import animate
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.report.fragments import add_program
from caprig.cap.report.markup import add, data_url, html
from caprig.cap.workflows.hosting import plain_errors
from caprig.cap.workflows.terminal import printable
from caprig.robot.errors import InputError

_CAUSE = ("Likely cause", "First wrong step", "  With ")
_MOST_SUSPECTS = 3


class Shown:
    """A result that can be read as text or seen in a notebook."""

    def _tell(self, terminal: Transcript) -> None:
        raise NotImplementedError

    def _show(self, root: Element) -> None:
        self._tell(told := Transcript())
        told.add_to(root)

    def __repr__(self) -> str:
        self._tell(told := Transcript())
        return told.text()

    def _repr_html_(self) -> str:
        return self._html

    @cached_property
    def _html(self) -> str:
        """An animation plays its episode again, so it is drawn once, and only when it is wanted."""
        with plain_errors():
            self._show(root := fragment())
        return html(root)


def telling_episode(episodes: Sequence[Episode], passed: bool, brief: str = "") -> Episode | None:
    """The one that the brief is about, or else the first that went as the whole did."""
    played = [episode for episode in episodes if episode.trace]
    ranked = sorted(played, key=lambda one: (f"Seed {one.seed} failed" not in brief, one.passed != passed))
    return next(iter(ranked), None)


def add_episode(
    parent: Element, source: str, setup: Setup, episode: Episode | None, suspects: Sequence[int] = ()
) -> None:
    """The program with one episode's values and checks, beside its animation."""
    sides = add(parent, "div", "", "sides")
    add_program(add(sides, "div"), printable(source), episode, suspects[:_MOST_SUSPECTS])
    if episode:
        words = f"Seed {episode.seed}, which {'passed' if episode.passed else 'failed'}."
        try:
            url = data_url(animate(source, setup, episode.seed), "gif")
        except InputError as error:  # Its meshes may have gone since.
            add(parent, "p", f"There is no animation. {error}", "note")
            return
        add(screen := add(sides, "div"), "img", src=url, alt=words)
        add(screen, "p", f"{words} The planned path is white, and the motion under way is magenta.", "note")


def add_brief(parent: Element, brief: str) -> None:
    """The failure and its cause. The rest is a click away."""
    headline, *rest = printable(brief).split("\n")
    add(parent, "p", headline, "bad")
    causes = [index for index, line in enumerate(rest) if line.startswith(_CAUSE)]
    if causes:
        add(parent, "pre", "\n".join(rest[causes[0] : causes[-1] + 1]))
    if len(rest) > 4 or causes:
        add(details := add(parent, "details"), "summary", "The whole brief", "note")
        parent = details
    if rest:
        add(parent, "pre", "\n".join(rest))


def changes(old: str, new: str) -> list[str]:
    lines = unified_diff(printable(old).splitlines(), printable(new).splitlines(), lineterm="", n=1)
    return list(lines)[2:]


def add_changes(parent: Element, old: str, new: str) -> None:
    if lines := changes(old, new):
        listing = add(parent, "pre", "", "diff")
        for line in lines:
            add(listing, {"+": "ins", "-": "del"}.get(line[0], "span"), line, "note" * (line[0] == "@"))


def add_table(parent: Element, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = add(parent, "table")
    head, body = add(add(table, "thead"), "tr"), add(table, "tbody")
    for heading in headings:
        add(head, "th", heading)
    for row in rows:
        line = add(body, "tr")
        for text in row:
            add(line, "td", printable(text))
