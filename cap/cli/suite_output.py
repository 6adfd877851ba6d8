"""What `caprig suite` prints and saves."""

import shlex
from itertools import product
from pathlib import Path

from rich.cells import cell_len

from caprig.cap.ownership import require_replaceable, require_signed, write_output
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.suite.catalogue import SuiteTask
from caprig.cap.suite.junit import junit_xml
from caprig.cap.suite.page import html_page
from caprig.cap.suite.report import Report
from caprig.cap.suite.results import Result
from caprig.cap.suite.wording import conclusions, remarks, table
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.setups import library_from
from caprig.cap.workflows.terminal import Terminal, printable
from caprig.robot.io.files import write_together

_SIGNATURES = {
    "suite.json": rb'\A\{\s*"version": \d+,\s*"caprig": ',
    "junit.xml": rb'<testsuites>\s*<testsuite name="caprig suite"',
    "index.html": rb"<title>caprig suite: (passed|failed)</title>",
}
"""Reports are passed between machines, so each is known as caprig's by how it begins."""
REPORTS = tuple(_SIGNATURES)
_MOST_REMARKS = 12


def show_tasks(terminal: Terminal, tasks: list[SuiteTask], as_json: bool) -> None:
    for task in tasks:
        terminal.field(task.name, task.scene.instruction or task.scene.goal or "")
    if as_json:
        listed = [{"name": t.name, "instruction": t.scene.instruction, "scene": t.path} for t in tasks]
        print(to_json({"tasks": listed}), end="")


def show_report(terminal: Terminal, report: Report, folder: Path) -> None:
    for task in report.tasks:
        if said := list(remarks(task)):
            terminal.say(f"\n{task.name}", "bold red" if task.objection else "bold")
        for label, text, command in said[:_MOST_REMARKS]:
            terminal.field(f"  {label}", text)
            if command:
                terminal.say(f"    {command}", "dim")
        if len(said) > _MOST_REMARKS:
            terminal.say(f"  ... and {len(said) - _MOST_REMARKS} more in {REPORTS[-1]}")
    rows = table(report)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    terminal.say()
    for row, style in zip(rows, ["bold", *("red" if t.objection else "" for t in report.tasks)], strict=True):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [row[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))]
        terminal.say("  ".join(cells).rstrip(), style)
    terminal.say()
    for label, text, _ in conclusions(report):
        terminal.field(label, text, {"Failed": "red", "Passed": "green"}.get(label, ""))
    terminal.field("Saved", f"{folder} ({', '.join(REPORTS)})")


def require_free(folder: Path, asked: list[SuiteTask], seeds: range) -> None:
    """Before any work. `asked` are the tasks for which a model writes the programs."""
    for name, signature in _SIGNATURES.items():
        require_signed(folder / name, signature)
    for task, seed in product(asked, seeds):
        require_replaceable(_written(folder, task.name, seed))


def save_reports(folder: Path, report: Report) -> str:
    """Gives the JSON."""
    require_free(folder, [], report.seeds)
    for task in report.tasks:
        for result in task.results:
            if result.asking and result.asking.policy:
                write_output(_written(folder, task.name, result.seed), result.asking.policy)
    document = report.to_json()
    texts = document, junit_xml(report), printable(html_page(report))
    write_together({folder / name: text for name, text in zip(REPORTS, texts, strict=True)})
    return document


def replay_command(
    options: WorkflowOptions, folder: Path, task: SuiteTask, is_own: bool, result: Result
) -> str | None:
    """None where there is no program to play."""
    program = _written(folder, task.name, result.seed) if result.asking else task.program_path
    if not (result.asking.policy if result.asking else task.source):
        return None
    command = [
        "caprig",
        "run",
        _argument(program),
        *(("--env", task.name) if task.setup else ("--scene", _argument(task.path) if is_own else task.name)),
    ]
    for option in ("cell", "arm", "thresholds", "fault"):
        if value := getattr(options, option):
            command += [f"--{option}", _argument(value)]
    command += ["--engine", options.engine] * (options.engine != "mujoco")
    if skills := library_from(options).folder:
        command += ["--skills", _argument(skills)]
    command += ["--no-catalogue"] * options.no_catalogue
    return shlex.join([*command, "--first-seed", str(result.seed), "--seeds", "1"])


def _written(folder: Path, task: str, seed: int) -> Path:
    return folder / "programs" / task.replace(":", "/") / f"seed-{seed}.py"


def _argument(path: object) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)
