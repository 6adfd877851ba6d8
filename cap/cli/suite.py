"""`caprig suite`."""

import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from caprig.cap.cli.arguments import options_of
from caprig.cap.cli.suite_output import (
    REPORTS,
    replay_command,
    require_free,
    save_reports,
    show_report,
    show_tasks,
)
from caprig.cap.models.choose import open_model
from caprig.cap.rehearsal.pool import Processes
from caprig.cap.rehearsal.run_folder import require_writable
from caprig.cap.suite.baseline import Baseline, compare, read_baseline
from caprig.cap.suite.catalogue import TASKS, SuiteTask, find_tasks
from caprig.cap.suite.failure_reports import write_failure_reports
from caprig.cap.suite.foreign import foreign_task
from caprig.cap.suite.grading import Examiner
from caprig.cap.suite.journal import Journal
from caprig.cap.suite.report import Report, TaskReport
from caprig.cap.suite.session import Session
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.setups import cluster_from, foreign_setup, jobs_from, setup_for
from caprig.cap.workflows.terminal import Terminal
from caprig.robot.errors import InputError, suggest
from caprig.sim.foreign.environment import task_names

_FOLDER = Path("runs/suite")


def run(arguments: Namespace) -> int:
    terminal, folder = Terminal(arguments.json), arguments.out or _FOLDER
    options = replace(options_of(arguments), policy=arguments.path or Path())
    grades_model = options.model is not None or options.base_url is not None
    if arguments.env:
        setups = (foreign_setup(options, name) for name in task_names(arguments.env))
        found = [
            foreign_task(setup, arguments.path, not (grades_model or arguments.list)) for setup in setups
        ]
    else:
        found = find_tasks(arguments.path or TASKS, needs_program=not grades_model)
    tasks = _chosen(found, arguments.task)
    if arguments.list:
        show_tasks(terminal, tasks, arguments.json)
        return 0
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    baseline = _baseline(arguments.baseline, tasks, seeds, folder) if arguments.baseline else None
    require_writable(folder)
    require_free(folder, tasks if grades_model else [], seeds)
    least = options.min_success
    examiner = None
    if grades_model:
        examiner = Examiner(open_model(options.model, options.base_url, options.api), options.rounds, least)
        if examiner.model.caveat:
            terminal.note(examiner.model.caveat)
    session = Session(
        tasks, tasks[0].setup or setup_for(tasks[0].scene, options), seeds, examiner, arguments.base_url
    )
    with Journal(folder, session.keys) as journal:
        _play(terminal, session, journal, options, folder)
        outcomes = {name: {s: r.passed for s, r in own.items()} for name, own in session.results.items()}
        changes = compare(baseline or {}, outcomes, session.hashes)
        reports = [
            TaskReport(
                task.name,
                session.hashes[task.name],
                [result for _, result in sorted(session.results[task.name].items())],
                partial(replay_command, options, folder, task, arguments.path is not None),
                arguments.min_success if baseline else least,
                session.diagnostics[task.name],
                changes.get(task.name),
                {seed: link for (name, seed), link in session.reports.items() if name == task.name and link},
            )
            for task in tasks
        ]
        is_whole = (arguments.path or TASKS).is_dir() and not arguments.env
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


def _play(
    terminal: Terminal, session: Session, journal: Journal, options: WorkflowOptions, folder: Path
) -> None:
    if kept := session.resume(journal):
        terminal.note(f"Resuming: {kept} episode{'s' * (kept != 1)} kept from the run that was interrupted.")
    with closing(cluster_from(options) or Processes(jobs_from(options, session.remaining or 1))) as pool:
        session.vet(pool)
        with closing(session.play(pool, journal)) as played:
            for name in terminal.progress(played, session.remaining, "Rehearsing"):
                # A log has no bar, and CI takes a long silence for a hang.
                if len(own := session.results[name]) == options.seeds and not sys.stderr.isatty():
                    terminal.note(f"  {name}: {sum(result.passed for result in own.values())} of {len(own)}")
        if failures := session.failures():
            written = write_failure_reports(pool, failures, folder)
            session.reports = dict(terminal.progress(written, len(failures), "Reporting the failures"))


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
