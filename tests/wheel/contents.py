"""Compares a wheel's files with those of a commit: contents.py WHEEL REPOSITORY COMMIT."""

import subprocess
import sys
from collections.abc import Iterable
from zipfile import ZipFile

FOLDERS = ("cap", "monitors", "robot", "sim", "skills")


def faults(in_wheel: Iterable[str], in_git: Iterable[str]) -> list[str]:
    shipped = {name for name in in_wheel if ".dist-info/" not in name and not name.endswith("/")}
    expected = {f"caprig/{name}" for name in in_git if name.split("/")[0] in FOLDERS}
    return [
        *(
            f"The wheel lacks {name}. See tool.setuptools in pyproject.toml."
            for name in sorted(expected - shipped)
        ),
        *(f"The wheel has {name}, which is not in git." for name in sorted(shipped - expected)),
    ]


if __name__ == "__main__":
    wheel, repository, commit = sys.argv[1:]
    listing = subprocess.check_output(
        ["git", "-C", repository, "ls-tree", "-rz", "--name-only", commit], text=True
    )
    with ZipFile(wheel) as archive:
        sys.exit("\n".join(faults(archive.namelist(), listing.split("\0"))) or None)
