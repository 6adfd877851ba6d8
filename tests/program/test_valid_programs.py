"""Programs as models write them must pass the check and then run."""

from pathlib import Path

import pytest

from caprig.cap.program.checks.static import check_program
from caprig.cap.program.runtime.sandbox import run_program

SECTIONS = Path(__file__).with_name("valid_programs.txt").read_text(encoding="utf-8").split("### ")[1:]
PROGRAMS = dict(section.split("\n", 1) for section in SECTIONS)


@pytest.mark.parametrize("title", PROGRAMS)
def test_passes_the_check_and_runs(title, known, table):
    assert check_program(PROGRAMS[title], known) == []
    assert run_program(PROGRAMS[title], table, seed=0).failure is None
