"""A run's report: one HTML page, with nothing to fetch."""

from base64 import b64encode
from collections.abc import Sequence
from difflib import unified_diff
from hashlib import sha256
from xml.etree.ElementTree import Element

from caprig.cap.models.interface import Attempt
from caprig.cap.rehearsal.animation import Still
from caprig.cap.rehearsal.episode import Episode, Setup
from caprig.cap.rehearsal.recording import Recording
from caprig.cap.report.fragments import add_program, add_rates
from caprig.cap.report.markup import add, asset, html
from caprig.cap.report.player import add_player


def report_page(
    source: str,
    setup: Setup,
    episodes: Sequence[Episode],
    shots: Sequence[tuple[Recording, Sequence[Still]]],
    attempts: Sequence[Attempt] = (),
    brief: str = "",
    suspects: Sequence[int] = (),
) -> str:
    root, script = Element("html", lang="en"), asset("player.js")
    head, body = add(root, "head"), add(root, "body", "", "caprig")
    own = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{own}'"
    add(head, "meta", charset="utf-8")
    add(head, "meta", http_equiv="Content-Security-Policy", content=policy)
    add(head, "meta", name="viewport", content="width=device-width")
    title = setup.scene.instruction or "Run report"
    add(head, "title", f"caprig: {title}")
    add(head, "style", asset("fragments.css") + asset("page.css"))
    add(body, "h1", title)
    facts = {
        "Goal": setup.goal,
        "Engine": setup.engine,
        "Monitors": setup.monitoring.mode,
        "Fault": setup.fault,
    }
    add(body, "p", " · ".join(f"{name}: {fact}" for name, fact in facts.items() if fact), "note")
    add_rates(body, episodes)
    if brief:
        add(body, "h2", "What went wrong")
        add(body, "pre", brief, "brief")
    for recording, pictures in shots:
        add_player(body, recording, pictures, () if recording.episode.passed else suspects)
    if not shots:
        add_program(body, source, None, suspects)
    _add_attempts(body, attempts, source)
    add(body, "script", script)
    return f"<!DOCTYPE html>\n{html(root)}\n"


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
