"""`caprig stress`."""

import itertools
import os
from argparse import Namespace
from collections import deque
from dataclasses import replace
from pathlib import Path

from caprig.cap.cli.arguments import options_of
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.documents import Document, episode_summary, to_json
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input, vet_goal
from caprig.cap.rehearsal.run_folder import default_folder, require_writable
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.repair.briefs import episode_brief
from caprig.cap.stress.search import has_failed, search
from caprig.cap.stress.shrink import Shrinker
from caprig.cap.workflows.checking import show_diagnostics
from caprig.cap.workflows.setups import jobs_from, setup_from
from caprig.cap.workflows.terminal import Terminal
from caprig.cap.workflows.wording import show_goal
from caprig.robot.errors import InputError
from caprig.robot.io.files import write_atomically
from caprig.sim.scene.text import scene_text

_CONFIRMATIONS = 10


def run(arguments: Namespace) -> int:
    terminal, source, setup = (
        Terminal(arguments.json),
        read_program(arguments.policy),
        setup_from(options_of(arguments)),
    )
    if setup.goal is None:
        raise InputError("Stress needs a goal to tell a failure by. Give --goal, or a scene that has one.")
    folder = arguments.out or default_folder(f"stress {arguments.policy.stem}")
    require_writable(folder)
    diagnostics = vet_for(source, setup)
    show_diagnostics(terminal, arguments.policy, diagnostics)
    document: Document = {"diagnostics": diagnostics, "episodes_played": 0, "found": None, "task": None}
    if not diagnostics:
        with goal_errors_as_input():
            document |= _stress(terminal, source, setup, arguments, folder)
    if arguments.json:
        print(to_json(document), end="")
    return int(bool(diagnostics or document["found"]))


def _stress(terminal: Terminal, source: str, setup: Setup, arguments: Namespace, folder: Path) -> Document:
    def failed(episode: Episode) -> bool:
        return has_failed(episode) or bool(arguments.mishaps and episode.mishaps)

    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    if goal := vet_goal(setup, seeds[0]):
        show_goal(terminal, goal)
    with Rehearser(setup, min(jobs_from(options_of(arguments), arguments.budget), 4)) as rehearser:
        trials = search(source, rehearser, seeds, arguments.budget, failed)
        ((played, last),) = deque(enumerate(terminal.progress(trials, arguments.budget, "Searching"), 1), 1)
    if not failed(last):
        terminal.field("No failure", f"in the {played} most extreme of {len(seeds)} layouts", "green")
        return {"episodes_played": played}
    terminal.field("Found", f"a failure in episode {played}", "red")
    terminal.say(episode_brief(source, last) if last.failure else "\n".join(m.message for m in last.mishaps))
    document: Document = {"episodes_played": played, "found": episode_summary(last)}
    if last.layout is None:
        return document
    terminal.note("Shrinking it...")
    shrunk, drawn = Shrinker(source, setup, last, failed).shrink(), setup.for_seed(last.seed)
    with Rehearser(replace(drawn, scene=shrunk.scene)) as rehearser:
        failures = sum(map(failed, rehearser.episodes(source, range(_CONFIRMATIONS))))
    path = _save(folder, arguments.policy.stem, scene_text(shrunk.scene), _with_constants(source, drawn))
    if shrunk.seed is None:
        terminal.say(
            f"It depends on more than a scene file holds: replay it with --first-seed {last.seed}.", "yellow"
        )
    else:
        terminal.field("Shrunk", f"to {len(shrunk.scene.objects)} of {len(last.layout.objects)} objects")
        terminal.field("It needs", "; ".join(shrunk.needs) or "nothing unusual")
    terminal.field("Saved", f"{path}, which fails on {failures} of seeds 0 to {_CONFIRMATIONS - 1}")
    task = {
        "scene": path,
        "seed": shrunk.seed,
        "needs": shrunk.needs,
        "failures": failures,
        "seeds": _CONFIRMATIONS,
    }
    return document | {"task": task}


def _with_constants(source: str, setup: Setup) -> str:
    """The saved scene has no variables left to define them."""
    lines, constants = source.split("\n"), [f"{name} = {value!r}" for name, value in setup.constants.items()]
    start = max((n + 1 for n, line in enumerate(lines) if line.startswith("from __future__")), default=0)
    return "\n".join([*lines[:start], *constants, *lines[start:]])


def _save(folder: Path, stem: str, scene: str, source: str) -> Path:
    paths = (folder / f"{stem}_failure_{number}.yaml" for number in itertools.count(1))
    path = next(path for path in paths if not any(map(os.path.lexists, (path, path.with_suffix(".py")))))
    write_atomically(path.with_suffix(".py"), source)
    write_atomically(path, scene)
    return path
