import json
import os
import signal
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
os.environ["CAPRIG_QUIET_KERNELS"] = "1"

import pytest
import yaml
from hypothesis import settings
from staging import block

from caprig.cap.cli.main import main
from caprig.robot.model.cell import built_in_cell

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

SLOW = ("model", "rgbd", "slow", "ros", "ray", "browser", "notebook")
FORBID_SKIPS = bool(os.environ.get("CAPRIG_FORBID_SKIPS"))


@pytest.fixture(autouse=True)
def _no_keys(monkeypatch):
    for name in [
        name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_", "CAPRIG_SERVER_KEY"))
    ]:
        monkeypatch.delenv(name)
    # Every chat model here is a script of ours, so the tests run on macOS too.
    monkeypatch.setenv("CAPRIG_ALLOW_UNCONFINED", "1")


@pytest.fixture(autouse=True)
def _own_ledger(monkeypatch, tmp_path):
    monkeypatch.setenv("CAPRIG_STATE_DIR", str(tmp_path / "state"))


@pytest.fixture
def cell():
    return built_in_cell()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Cases beyond a test's sample are left to `make matrices`. A slow test's sample is two."""
    cases = defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    for own in cases.values():
        marker = own[0].get_closest_marker("sample")
        is_long = own[0].get_closest_marker("slow") and not own[0].get_closest_marker("rgbd")
        count = marker.args[0] if marker else 2 if is_long else len(own)
        kept = {round(k * (len(own) - 1) / max(count - 1, 1)) for k in range(count)}
        for index in set(range(len(own))) - kept:
            own[index].add_marker("matrix")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI, a slow test that is skipped has failed."""
    report = yield
    if FORBID_SKIPS and report.skipped and any(map(item.get_closest_marker, SLOW)):
        report.outcome, report.longrepr = "failed", f"must not be skipped here: {report.longrepr[-1]}"
    return report


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def caprig(capsys, tmp_path, monkeypatch):
    """Runs a command in a fresh folder that has `two.yaml`, a scene of two blocks."""
    monkeypatch.chdir(tmp_path)
    Path("two.yaml").write_text(yaml.safe_dump({"objects": [block("red"), block("blue")]}))

    def run(*arguments, program=None):
        if program is not None:
            Path("policy.py").write_text(program)
        try:
            code = main(arguments)
        except SystemExit as stop:
            code = stop.code
        return Result(code, *capsys.readouterr())

    return run
