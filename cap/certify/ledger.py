"""This user's attempts at a certificate, one file each. It is what makes a second try cost more."""

import os
from datetime import UTC, datetime

from caprig.cap.files import STATE_VARIABLE, state_folder
from caprig.cap.program.source import fingerprint
from caprig.cap.rehearsal.documents import Document, to_json
from caprig.robot.errors import InputError


class Ledger:
    def __init__(self, source: str) -> None:
        self._folder = state_folder() / "attempts" / fingerprint(source)

    def next_attempt(self) -> int:
        try:
            names = [path.stem for path in self._folder.iterdir() if path.suffix == ".json"]
        except FileNotFoundError:
            return 1
        except OSError as error:
            raise self._unusable(error) from error
        return 1 + max((int(name) for name in names if name.isdecimal()), default=0)

    def claim(self, attempt: int, plan: Document) -> bool:
        """False if another process took that number first. The file's name is what counts."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                file = (self._folder / f"{attempt}.json").open("x", encoding="utf-8")
            except FileExistsError:
                return False
            with file:
                file.write(to_json({"started": timestamp(), **plan}))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise self._unusable(error) from error
        return True

    def _unusable(self, error: OSError) -> InputError:
        return InputError(
            f"Cannot record the attempt in {self._folder}: {error.strerror}. "
            f"Set {STATE_VARIABLE} to a folder that you can write to, and keep it."
        )


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
