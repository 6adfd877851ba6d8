"""The files that show what a run did: its set-up, its traces, an animation and the report."""

from collections.abc import Sequence

from caprig.cap.rehearsal.animation import FRAMES, animate, stills
from caprig.cap.rehearsal.documents import episode_record, to_json
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.recording import record_episode
from caprig.cap.rehearsal.run_folder import ANIMATION, REPORT
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.report.page import Story, report_page
from caprig.cap.report.stored import setup_files


def evidence(source: str, setup: Setup, episodes: Sequence[Episode], story: Story) -> dict[str, str | bytes]:
    """The report shows a failed episode and a clean one; the GIF, the commoner kind."""
    files = {**setup_files(source, setup, [attempt.source for attempt in story.attempts]), **traces(episodes)}
    mostly, shots = 2 * sum(episode.passed for episode in episodes) >= len(episodes), []
    for clean in (False, True):
        if seeds := [episode.seed for episode in episodes if episode.passed == clean and episode.trace]:
            recording = record_episode(source, setup, seeds[0])
            shots.append(
                shot := (recording, list(stills(recording, FRAMES if clean == mostly else FRAMES // 2)))
            )
            if clean == mostly:
                files[ANIMATION] = animate(source, setup, seeds[0], shot)
    return files | {REPORT: report_page(source, setup, episodes, shots, story)}


def traces(episodes: Sequence[Episode]) -> dict[str, str]:
    return {f"traces/seed-{episode.seed}.json": to_json(episode_record(episode)) for episode in episodes}
