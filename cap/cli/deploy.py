"""`caprig deploy`, which is also the executor node."""

from argparse import Namespace
from datetime import datetime
from typing import TYPE_CHECKING

from caprig.cap.certify.verify import CertificateError, Certified, verify
from caprig.cap.cli.live_options import node_for, require_live
from caprig.cap.cli.terminal import Terminal
from caprig.cap.deploy.refusal import NotRunError
from caprig.cap.files import write_atomically
from caprig.cap.library.folder import find_library
from caprig.cap.rehearsal.documents import episode_summary, to_json
from caprig.cap.rehearsal.run_folder import RESULT, require_writable
from caprig.cap.repair.briefs import episode_brief
from caprig.monitors.temporal.signals import load_thresholds
from caprig.robot.errors import InputError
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
    from caprig.cap.deploy.deployment import Deployment
    from caprig.cap.deploy.operator import Operator

    folder = arguments.out or arguments.folder / "deployments" / f"{datetime.now():%Y%m%d-%H%M%S}"
    require_writable(folder)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Each deployment gets a folder of its own.")
    deployment, reason = Deployment(certified, folder, terminal.field), None
    try:
        with node_for(names.EXECUTOR, arguments) as node:
            is_node = "ros_arguments" in arguments
            deployment.carry_out(node, Operator(node, lambda text: terminal.say(text, "yellow"), not is_node))
    except NotRunError as error:
        reason = str(error)
    except KeyboardInterrupt:
        reason = "Interrupted."
        raise
    finally:
        document = _conclude(terminal, deployment, reason)
    if arguments.json:
        print(document, end="")
    return 0 if deployment.episode and deployment.episode.passed else 1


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


def _conclude(terminal: Terminal, deployment: "Deployment", reason: str | None) -> str:
    episode, folder = deployment.episode, deployment.folder
    if episode:
        terminal.field("Verdict", episode.verdict, "green" if episode.verdict == "pass" else "red")
        if episode.failure:
            terminal.say(episode_brief(deployment.certified.source, episode).replace("Seed 0", "The run", 1))
    elif reason:
        terminal.field("Not run", reason, "red")
    document = to_json(
        {
            "started": episode is not None,
            "reason": None if episode else reason,
            "certificate": deployment.certified.certificate.seal,
            "rehearsals": [episode_summary(rehearsal) for rehearsal in deployment.rehearsals],
            "episode": episode_summary(episode) if episode else None,
            "out": folder if folder.exists() else None,
        }
    )
    if folder.exists():
        write_atomically(folder / RESULT, document)
        terminal.field("Saved", f"{folder} ({', '.join(sorted(path.name for path in folder.iterdir()))})")
    return document
