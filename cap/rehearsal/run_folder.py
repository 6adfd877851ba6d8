"""The folder in which a command leaves its program and the evidence."""

import itertools
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from caprig.cap.rehearsal.animation import animate
from caprig.cap.rehearsal.documents import episode_record, to_json
from caprig.cap.rehearsal.episode import Episode, Setup
from caprig.robot.errors import InputError

POLICY, ANIMATION, RESULT = "policy.py", "episode.gif", "result.json"
CERTIFICATE, CERTIFIED = "certificate.json", "certified"
_CONTENTS = (POLICY, "setup.json", "attempts", "traces", ANIMATION, CERTIFIED, CERTIFICATE, RESULT)
"""The result comes last, so a folder that has one is whole."""


def default_folder(words: str) -> Path:
    slug = "-".join(re.findall(r"[a-z0-9]+", words.lower()))[:40].strip("-")
    return Path("runs") / f"{datetime.now():%Y%m%d-%H%M%S}-{slug or 'run'}"


def require_writable(folder: Path) -> None:
    """Say so before the work, not after it."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}: {nearest} is not a folder.")
    with _writing(folder), tempfile.TemporaryFile(dir=nearest):
        pass


def evidence(source: str, setup: Setup, episodes: Sequence[Episode]) -> dict[str, str | bytes]:
    """Files for `save`. The animation is of the first episode that went as most did."""
    mostly = 2 * sum(episode.counts for episode in episodes) >= len(episodes)
    typical = [episode for episode in episodes if episode.counts == mostly and episode.trace]
    described = {"scene": setup.scene.model_dump(mode="json"), "cell": setup.cell.model_dump(mode="json")}
    monitoring = setup.monitoring
    watching = {
        "monitors": monitoring.mode,
        "thresholds": monitoring.thresholds.model_dump(),
        "fault": setup.fault,
        "engine": setup.engine,
    }
    return {
        "setup.json": to_json(
            {**described, "goal": setup.goal, "catalogue": setup.use_catalogue, **watching}
        ),
        **traces(episodes),
        **({ANIMATION: animate(source, setup, typical[0].seed)} if typical else {}),
    }


def traces(episodes: Sequence[Episode]) -> dict[str, str]:
    return {f"traces/seed-{episode.seed}.json": to_json(episode_record(episode)) for episode in episodes}


def save(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Whatever had one of a run's names in the folder moves to `earlier/N` in it, so nothing is lost."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
            for name, content in files.items():
                (path := Path(scratch, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
            if earlier := [name for name in reversed(_CONTENTS) if os.path.lexists(folder / name)]:
                shelves = (folder / "earlier" / str(number) for number in itertools.count(1))
                (shelf := next(path for path in shelves if not path.exists())).mkdir(parents=True)
                for name in earlier:
                    (folder / name).rename(shelf / name)
            for name in _CONTENTS:
                if (path := Path(scratch, name)).exists():
                    path.rename(folder / name)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error
