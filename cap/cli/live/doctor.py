"""`caprig doctor`."""

from argparse import Namespace

from caprig.cap.cli.live.options import live_cell_from, node_for
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.workflows.terminal import Terminal

_STYLES = {"ok": "green", "warning": "yellow", "problem": "red"}


def run(arguments: Namespace) -> int:
    terminal, cell = Terminal(arguments.json), live_cell_from(arguments)
    from caprig.cap.deploy.doctor.examine import examine_cell

    with node_for("caprig_doctor", arguments) as node:
        findings = examine_cell(node, cell)
    for found in findings:
        terminal.field(f"{found.level:8}{found.subject}", found.message, _STYLES[found.level])
    if arguments.json:
        print(to_json({"findings": findings}), end="")
    return int(any(found.level == "problem" for found in findings))
