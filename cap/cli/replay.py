"""`caprig replay`."""

from argparse import Namespace

from caprig.cap.ownership import require_replaceable
from caprig.cap.rehearsal.documents import episode_summary, to_json
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input
from caprig.cap.rehearsal.recording import Recording, record_episode
from caprig.cap.rehearsal.run_folder import require_writable
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.report.exports import require_display, require_video_name, view, write_mcap, write_video
from caprig.cap.report.stored import read_run
from caprig.cap.workflows.terminal import Terminal


def run(arguments: Namespace) -> int:
    terminal, stored = Terminal(arguments.json), read_run(arguments.run)
    outputs = [
        (path, write)
        for path, write in ((arguments.video, write_video), (arguments.mcap, write_mcap))
        if path
    ]
    if arguments.video:
        require_video_name(arguments.video)
    for path, _ in outputs:
        require_writable(path.parent)
        require_replaceable(path)
    if arguments.viewer:
        require_display()
    source = stored.attempt(arguments.attempt) if arguments.attempt else stored.source
    if diagnostics := vet_for(source, stored.setup):
        terminal.say("The static check refuses this program, so it has no episode.", "red")
        for diagnostic in diagnostics:
            terminal.field(f"Line {diagnostic.line}", diagnostic.message)
        if arguments.json:
            print(to_json({"diagnostics": diagnostics, "episode": None, "identical": None}), end="")
        return 1
    seed = stored.default_seed(arguments.attempt) if arguments.seed is None else arguments.seed
    with goal_errors_as_input():
        recording = record_episode(source, stored.setup, seed)
    _tell(terminal, recording)
    differences = stored.differences(recording.episode) if source == stored.source else None
    if differences is None:
        terminal.field(
            "Replay", "the run has no trace of this program on this seed to compare with", "yellow"
        )
    elif differences:
        why = stored.why_it_differs
        terminal.field("Replay", f"differs from the recording in: {', '.join(differences)}. {why}", "red")
    else:
        terminal.field("Replay", "bit for bit as recorded", "green")
    for path, write in outputs:
        terminal.note(f"Writing {path}...")
        write(recording, path)
        terminal.field("Saved", str(path))
    if arguments.viewer:
        terminal.note("Close the window to end.")
        view(recording)
    elif not outputs:
        terminal.note("To watch it, add --video FILE, --mcap FILE or --viewer.")
    if arguments.json:
        comparison = {
            "identical": None if differences is None else not differences,
            "differences": differences,
            "reason": stored.why_it_differs if differences else None,
        }
        files = {"video": arguments.video, "mcap": arguments.mcap}
        print(to_json({"episode": episode_summary(recording.episode), **comparison, **files}), end="")
    return 1 if differences else 0


def _tell(terminal: Terminal, recording: Recording) -> None:
    episode = recording.episode
    outcome = "passed" if episode.passed else "failed"
    terminal.field(
        f"Seed {episode.seed}", f"{outcome} in {episode.sim_seconds:.1f} s, verdict {episode.verdict}"
    )
    for step in recording.steps:
        line, call = (
            f"line {step.line}" if step.line else "",
            f"{step.skill}({', '.join(step.arguments.values())})",
        )
        terminal.say(f"{step.start:7.1f} s  {line:9}{call}", "red" if step.error else "")
    for alarm in episode.alarms:
        terminal.field("Alarm", str(alarm), "yellow")
    if episode.failure:
        terminal.field("Failure", episode.failure.message, "red")
