"""Parts of .ci/wheel, and what makes `--help` quick."""

import runpy
import subprocess
import sys
from pathlib import Path

faults = runpy.run_path(str(Path(__file__).with_name("contents.py")))["faults"]

HELP = """
import contextlib, io, sys
before = set(sys.modules)
from caprig.cap.cli.main import main
for words in (["--help"], ["solve", "--help"], ["--version"]):
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
        main(words)
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""


def test_a_file_that_is_missing_from_the_wheel_or_from_git_is_named():
    in_git = ["cap/files.py", "cap/report/page.css", "docs/api.md"]
    in_wheel = ["caprig/cap/files.py", "caprig/cap/report/page.css", "caprig-1.dist-info/RECORD"]
    assert faults(in_wheel, in_git) == []
    assert "lacks caprig/sim/new/a.yaml" in faults(in_wheel, [*in_git, "sim/new/a.yaml"])[0]
    assert "has caprig/cap/old.py" in faults([*in_wheel, "caprig/cap/old.py"], in_git)[0]


def test_help_imports_only_the_standard_library():
    assert subprocess.check_output([sys.executable, "-c", HELP], text=True) == "caprig\n"
