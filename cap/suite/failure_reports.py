"""A run folder with a report for each episode of a suite that failed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from caprig.cap.rehearsal.animation import FRAMES, stills
from caprig.cap.rehearsal.pool import Crash, Job, Pool
from caprig.cap.rehearsal.recording import record_episode
from caprig.cap.rehearsal.run_folder import POLICY, REPORT, save
from caprig.cap.repair.briefs import episode_brief
from caprig.cap.report.evidence import traces
from caprig.cap.report.page import Story, report_page
from caprig.cap.report.stored import setup_files
from caprig.robot.errors import InputError


def write_failure_reports(
    pool: Pool, jobs: Sequence[Job], folder: Path
) -> Iterator[tuple[tuple[str, int], str | None]]:
    """Each task and seed, with its link from the suite's page. One that cannot be written has none."""
    places = {f"failures/{job.tag.replace(':', '/')}/seed-{job.seed}": job for job in jobs}
    by_folder = {str((folder / place).absolute()): (place, job) for place, job in places.items()}
    for done, files in pool.run(_files, (replace(job, tag=tag) for tag, (_, job) in by_folder.items())):
        (place, job), link = by_folder[done.tag], None
        if files and not isinstance(files, Crash):
            try:
                save(folder / place, files)
                link = quote(f"{place}/{REPORT}")
            except InputError:
                link = None
        yield (job.tag, job.seed), link


def _files(job: Job) -> dict[str, str | bytes]:
    """Its tag is the folder that they are for."""
    try:
        recording = record_episode(job.source, job.setup, job.seed)
    except Exception:  # noqa: BLE001 - the suite has its result, and says why it failed
        return {}
    episode, shot = recording.episode, (recording, list(stills(recording, FRAMES // 2)))
    story = Story(
        job.setup.for_seed(job.seed).scene.instruction,
        brief=episode_brief(job.source, episode),
        folder=Path(job.tag),
    )
    page = report_page(job.source, job.setup, [episode], [shot], story)
    return {POLICY: job.source, **setup_files(job.source, job.setup, []), **traces([episode]), REPORT: page}
