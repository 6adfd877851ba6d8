"""`caprig deploy`, which is also the executor node."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING

from caprig.cap.certify.verify import CertificateError, Certified, verify
from caprig.cap.cli.live.options import node_for, require_live
from caprig.cap.deploy.refusal import NoGoError, NotRunError
from caprig.cap.deploy.trials import Trials
from caprig.cap.library.folder import find_library
from caprig.cap.rehearsal.documents import episode_summary, to_json
from caprig.cap.rehearsal.run_folder import RESULT, require_writable
from caprig.cap.repair.briefs import episode_brief
from caprig.cap.workflows.terminal import Terminal
from caprig.monitors.temporal.signals import load_thresholds
from caprig.robot.errors import InputError
from caprig.robot.io.files import write_atomically
from caprig.robot.model.cell import load_cell
from caprig.robot.model.profile import load_arm
from caprig.robot.ros import names
from caprig.sim.scene.scene import load_scene

if TYPE_CHECKING:
    from caprig.cap.deploy.deployment import Deployment


def run(arguments: Namespace) -> int:
    terminal, certified = Terminal(arguments.json), _verified(arguments)
    terminal.field("Certificate", f"the program {certified.certificate}")
    terminal.field("Goal", certified.setup.goal or "")
    terminal.field("Goal written by", certified.certificate.goal_author)
    require_live(certified.setup.cell)
    from caprig.cap.deploy.deployment import Deployment, connect
    from caprig.cap.deploy.operator import Operator

    folder = arguments.out or arguments.folder / "deployments" / f"{datetime.now():%Y%m%d-%H%M%S}"
    require_writable(folder)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Each deployment gets a folder of its own.")
    trials = Trials(certified.certificate, arguments.trials or 1)
    try:
        with node_for(names.EXECUTOR, arguments) as node:
            live = connect(node, certified.setup.cell, terminal.field)
            operator = Operator(
                node, lambda text: terminal.say(text, "yellow"), "ros_arguments" not in arguments
            )
            with suppress(NoGoError):
                while trials.goes_on and (arguments.trials or not trials.results):
                    if trials.results:
                        operator.require_go(trials.invitation(is_stopped=live.gate.status.mode == "stopped"))
                    own = folder / f"trial-{len(trials.results) + 1:03}" if arguments.trials else folder
                    with _concluding(
                        terminal, deployment := Deployment(certified, own, terminal.field), trials
                    ):
                        deployment.carry_out(live, operator)
    finally:
        if arguments.trials and trials.results:
            for label, text in trials.summary():
                terminal.field(label, text)
            write_atomically(folder / RESULT, to_json(trials.document(folder)))
    if arguments.json:
        print(to_json(trials.document(folder) if arguments.trials else trials.results[0]), end="")
    return 0 if trials.passed == trials.wanted else 1


@contextmanager
def _concluding(terminal: Terminal, deployment: "Deployment", trials: Trials) -> Iterator[None]:
    """However it ends, it is reported and saved. After a refusal, the trials may go on."""
    reason = None
    try:
        yield
    except NotRunError as error:
        reason = str(error)
        if isinstance(error, NoGoError):
            raise
    except KeyboardInterrupt:
        reason = "Interrupted."
        raise
    finally:
        trials.add(deployment.episode, _conclude(terminal, deployment, reason))


def _verified(arguments: Namespace) -> Certified:
    cell = load_cell(arguments.cell) if arguments.cell else None
    try:
        if arguments.arm:
            cell = cell or verify(arguments.folder).setup.cell
            cell = (
                cell.with_arm(arguments.arm)
                if not cell.drivers
                else cell.model_copy(update={"arm": load_arm(arguments.arm)})
            )
        return verify(
            arguments.folder,
            cell=cell,
            scene=load_scene(arguments.scene) if arguments.scene else None,
            goal=arguments.goal,
            thresholds=load_thresholds(arguments.thresholds) if arguments.thresholds else None,
            library=find_library(arguments.skills) if arguments.skills else None,
        )
    except CertificateError as error:
        raise NotRunError(str(error)) from error


def _conclude(terminal: Terminal, deployment: "Deployment", reason: str | None) -> dict[str, object]:
    episode, folder = deployment.episode, deployment.folder
    if episode:
        terminal.field("Verdict", episode.verdict, "green" if episode.verdict == "pass" else "red")
        if episode.failure:
            terminal.say(episode_brief(deployment.certified.source, episode).replace("Seed 0", "The run", 1))
    elif reason:
        terminal.field("Not run", reason, "red")
    document: dict[str, object] = {
        "started": episode is not None,
        "reason": None if episode else reason,
        "certificate": deployment.certified.certificate.seal,
        "rehearsals": [episode_summary(rehearsal) for rehearsal in deployment.rehearsals],
        "episode": episode_summary(episode) if episode else None,
        "out": folder if folder.exists() else None,
    }
    if folder.exists():
        write_atomically(folder / RESULT, to_json(document))
        terminal.field("Saved", f"{folder} ({', '.join(sorted(path.name for path in folder.iterdir()))})")
    return document
