"""`caprig suite`."""

import sys
from argparse import Namespace
from contextlib import closing
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from caprig.cap.cli.options import cluster_from, jobs_from, setup_for
from caprig.cap.cli.suite_output import (
    REPORTS,
    replay_command,
    require_free,
    save_reports,
    show_report,
    show_tasks,
)
from caprig.cap.cli.terminal import Terminal
from caprig.cap.models.choose import open_model
from caprig.cap.rehearsal.pool import Processes
from caprig.cap.rehearsal.run_folder import require_writable
from caprig.cap.suite.baseline import Baseline, compare, read_baseline
from caprig.cap.suite.catalogue import TASKS, SuiteTask, find_tasks
from caprig.cap.suite.grading import Examiner
from caprig.cap.suite.journal import Journal
from caprig.cap.suite.report import Report, TaskReport
from caprig.cap.suite.session import Session
from caprig.robot.errors import InputError, suggest

_FOLDER = Path("runs/suite")
_MIN_SUCCESS = 0.9


def run(arguments: Namespace) -> int:
    terminal, folder = Terminal(arguments.json), arguments.out or _FOLDER
    grades_model = arguments.model is not None or arguments.base_url is not None
    found = find_tasks(arguments.path or TASKS, needs_program=not grades_model)
    tasks = _chosen(found, arguments.task)
    if arguments.list:
        show_tasks(terminal, tasks, arguments.json)
        return 0
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    baseline = _baseline(arguments.baseline, tasks, seeds, folder) if arguments.baseline else None
    require_writable(folder)
    require_free(folder, tasks if grades_model else [], seeds)
    least = _MIN_SUCCESS if arguments.min_success is None else arguments.min_success
    examiner = None
    if grades_model:
        examiner = Examiner(open_model(arguments.model, arguments.base_url), arguments.rounds, least)
        if examiner.model.caveat:
            terminal.note(examiner.model.caveat)
    session = Session(tasks, setup_for(tasks[0].scene, arguments), seeds, examiner, arguments.base_url)
    with Journal(folder, session.keys) as journal:
        _play(terminal, session, journal, arguments)
        outcomes = {name: {s: r.passed for s, r in own.items()} for name, own in session.results.items()}
        changes = compare(baseline or {}, outcomes, session.hashes)
        reports = [
            TaskReport(
                task.name,
                session.hashes[task.name],
                [result for _, result in sorted(session.results[task.name].items())],
                partial(replay_command, arguments, folder, task),
                arguments.min_success if baseline else least,
                session.diagnostics[task.name],
                changes.get(task.name),
            )
            for task in tasks
        ]
        is_whole = (arguments.path or TASKS).is_dir()
        gone = sorted(set(baseline or ()) - {task.name for task in found}) if is_whole else []
        model, against = (
            examiner.model.name if examiner else None,
            str(arguments.baseline) if baseline else None,
        )
        report = Report(reports, seeds, arguments.engine, model, against, gone)
        document = save_reports(folder, report)
        journal.finish(seeds)
    show_report(terminal, report, folder)
    if arguments.json:
        print(document, end="")
    return 0 if report.passed else 1


def _play(terminal: Terminal, session: Session, journal: Journal, arguments: Namespace) -> None:
    if kept := session.resume(journal):
        terminal.note(f"Resuming: {kept} episode{'s' * (kept != 1)} kept from the run that was interrupted.")
    with closing(cluster_from(arguments) or Processes(jobs_from(arguments, session.remaining or 1))) as pool:
        session.vet(pool)
        with closing(session.play(pool, journal)) as played:
            for name in terminal.progress(played, session.remaining, "Rehearsing"):
                # A log has no bar, and CI takes a long silence for a hang.
                if len(own := session.results[name]) == arguments.seeds and not sys.stderr.isatty():
                    terminal.note(f"  {name}: {sum(result.passed for result in own.values())} of {len(own)}")


def _chosen(tasks: list[SuiteTask], patterns: list[str] | None) -> list[SuiteTask]:
    names, chosen = [task.name for task in tasks], set()
    for pattern in patterns or ["*"]:
        if not (matches := [name for name in names if name == pattern or fnmatchcase(name, pattern)]):
            raise InputError(f"There is no task {pattern!r}. {suggest(pattern, names)}")
        chosen.update(matches)
    return [task for task in tasks if task.name in chosen]


def _baseline(path: Path, tasks: list[SuiteTask], seeds: range, folder: Path) -> Baseline:
    """Refuses one that could not fail the run."""
    baseline = read_baseline(path)
    if path.resolve() == (folder / REPORTS[0]).resolve():
        raise InputError(f"This run would overwrite its baseline, {path}. Copy it, or give another --out.")
    if not (shared := [baseline[task.name] for task in tasks if task.name in baseline]):
        raise InputError(f"{path} has none of these tasks. It has: {', '.join(baseline) or 'none'}.")
    theirs = [episode.seed for task in shared for episode in task.episodes]
    if theirs and not any(seed in seeds for seed in theirs):
        raise InputError(
            f"{path} has no seed in common with this run. "
            f"Use --first-seed {min(theirs)} --seeds {max(theirs) - min(theirs) + 1}."
        )
    return baseline
