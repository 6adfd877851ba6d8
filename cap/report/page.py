"""A run's report: one HTML page, with nothing to fetch."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from hashlib import sha256
from pathlib import Path
from xml.etree.ElementTree import Element

from caprig.cap.models.interface import Attempt
from caprig.cap.rehearsal.animation import Still
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.recording import Recording
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.report.fragments import add_program, add_rates
from caprig.cap.report.markup import add, asset, html
from caprig.cap.report.player import add_player


@dataclass(frozen=True)
class Story:
    """What a report says beyond its episodes."""

    instruction: str | None = None
    """The one that was given."""
    model: str | None = None
    """The one that wrote the program."""
    attempts: Sequence[Attempt] = ()
    brief: str = ""
    suspects: Sequence[int] = ()
    """Lines, the likeliest first."""
    folder: Path | None = None
    """Where the run is saved."""


def report_page(
    source: str,
    setup: Setup,
    episodes: Sequence[Episode],
    shots: Sequence[tuple[Recording, Sequence[Still]]],
    story: Story,
) -> str:
    root, script = Element("html", lang="en"), asset("player.js")
    head, body = add(root, "head"), add(root, "body", "", "caprig")
    own = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{own}'"
    add(head, "meta", charset="utf-8")
    add(head, "meta", http_equiv="Content-Security-Policy", content=policy)
    add(head, "meta", name="viewport", content="width=device-width")
    title = story.instruction or _own_instruction(setup) or "Run report"
    add(head, "title", f"caprig: {title}")
    add(head, "style", asset("fragments.css") + asset("page.css"))
    add(body, "h1", title)
    facts = {
        "Model": story.model,
        "Goal": setup.goal or ("the environment's own check" if setup.env else None),
        "Goal written by": _goal_author(setup),
        "Simulator": setup.env or setup.engine,
        "Monitors": setup.monitoring.mode,
        "Fault": setup.fault,
    }
    listing = add(body, "dl", "", "facts")
    for name, fact in ((name, fact) for name, fact in facts.items() if fact):
        add(listing, "dt", name)
        add(listing, "dd", fact)
    add_rates(body, episodes)
    if setup.fault and episodes:
        struck = sum(episode.fault is not None for episode in episodes)
        add(body, "p", f"The fault struck in {struck} of {len(episodes)} episodes.", "note odd")
    if story.brief:
        add(body, "h2", "What went wrong")
        add(body, "pre", story.brief, "brief")
    folder = story.folder.absolute() if story.folder else Path()
    for recording, pictures in shots:
        add_player(body, recording, pictures, () if recording.episode.passed else story.suspects, folder)
    if not shots:
        add_program(body, source, None, story.suspects)
    _add_attempts(body, story.attempts, source)
    add(body, "script", script)
    return f"<!DOCTYPE html>\n{html(root)}\n"


def _own_instruction(setup: Setup) -> str | None:
    """A scene's instruction goes with its own goal, and no other."""
    return setup.scene.instruction if setup.goal == setup.scene.goal else None


def _goal_author(setup: Setup) -> str | None:
    if setup.goal_model:
        return f"a model ({setup.goal_model})"
    return setup.goal and ("the scene's author" if setup.goal == setup.scene.goal else "the user")


def _add_attempts(parent: Element, attempts: Sequence[Attempt], source: str) -> None:
    versions = [(f"Attempt {n}", attempt.source, attempt.report) for n, attempt in enumerate(attempts, 1)]
    if attempts and all(attempt.source != source for attempt in attempts):
        versions.append(("The final program", source, ""))
    previous = None
    for name, text, report in versions:
        add(parent, "h2", name)
        if previous is None:
            add_program(parent, text, None)
        elif changes := list(unified_diff(previous.splitlines(), text.splitlines(), lineterm=""))[2:]:
            listing = add(parent, "pre", "", "diff")
            for line in changes:
                add(listing, {"+": "ins", "-": "del"}.get(line[0], "span"), line)
        else:
            add(parent, "p", "The same program again.", "note")
        if report:
            add(parent, "pre", report, "brief")
        previous = text
