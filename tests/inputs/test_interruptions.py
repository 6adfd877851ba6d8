"""Real commands in real processes, ended by a signal or by a disk that takes no more."""

import json
import os
import resource
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from scripted_server import ScriptedServer, code

from caprig.cap.cli.interruption import Interruption
from caprig.cap.cli.main import main
from caprig.cap.library.folder import find_library
from caprig.cap.rehearsal.run_folder import save

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

CAPRIG = Path(sys.executable).with_name("caprig")
SCENE = """\
instruction: put the red block on the blue block
goal: is_at("red block", on("blue block"))
objects:
  - {name: red block, shape: box, size: 0.04}
  - {name: blue block, shape: box, size: 0.05}
"""
PUT = 'put("red block", on("blue block"))\n'
SKILL = '''\
@skill(ensures=lambda top, base: is_at(top, on(base)))
def cap(top: Object, base: Object) -> None:
    """Put one object on another."""
    put(top, on(base))


cap(find("red block"), find("blue block"))
'''
COMMANDS = {
    "run": "run task.py --scene task.yaml",
    "solve": "solve --scene task.yaml --base-url {url}",
    "repair": "repair task.py --scene task.yaml --rounds 0",
    "certify": "certify task.py --scene task.yaml",
    "suite": "suite task.yaml",
    "skills": "skills add draft.py --scene task.yaml",
}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    for name, text in {"task.yaml": SCENE, "task.py": PUT, "draft.py": SKILL}.items():
        Path(name).write_text(text)


@contextmanager
def started(name, *options, **how):
    with ScriptedServer(code(PUT)) as server:
        command = [CAPRIG, *COMMANDS[name].format(url=server.url).split(), "--out", "out", "--json", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, start_new_session=True, **pipes | how) as process:
            try:
                yield process
            finally:
                process.kill()


def family_of(pid):
    """Its descendants, each with its generation."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    family, generation, depth = {}, {pid}, 0
    while generation := {child for child, parent in parents.items() if parent in generation}:
        family |= dict.fromkeys(generation, depth := depth + 1)
    return family


def handles_once_a_worker_runs_a_program(process):
    """The third generation is a worker's fork server's child."""
    for _ in range(3000):
        assert process.poll() is None, process.stderr.read()
        if 3 in (family := family_of(process.pid)).values():
            break
        time.sleep(0.05)
    else:
        pytest.fail("no program was started")
    handles = []
    for pid in family:
        with suppress(ProcessLookupError):
            handles.append(os.pidfd_open(pid))
    return handles


def left_in(folder):
    return sorted(path.name for path in Path(folder).glob("*"))


SIGNALS = [
    ("run", signal.SIGKILL, os.kill),
    ("solve", signal.SIGINT, os.killpg),
    ("repair", signal.SIGHUP, os.killpg),
    ("certify", signal.SIGTERM, os.killpg),
    ("suite", signal.SIGTERM, os.kill),
    ("skills", signal.SIGINT, os.killpg),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "number", "send"), SIGNALS[:2])
def test_a_signal_leaves_no_process_no_traceback_and_no_part_of_a_result(name, number, send):
    with started(name, "--seeds", "500", "--jobs", "2") as process:
        handles = handles_once_a_worker_runs_a_program(process)
        send(process.pid, number)
        out, err = process.communicate(timeout=120)
    for handle in handles:
        assert select.select([handle], [], [], 30)[0], "a process was left behind"
        os.close(handle)
    assert "Traceback" not in err and "Warning" not in err, err
    if number != signal.SIGKILL:
        assert (process.returncode, json.loads(out)["error"]) == (128 + number, "Interrupted.")
        assert left_in("tmp") == []
    assert set(left_in("out")) <= {"progress.jsonl"} and not find_library().files


def files_of_at_most(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "size"), [("run", 60_000), ("solve", 0)])
def test_a_full_disk_gives_one_message_and_keeps_the_earlier_run(name, size, monkeypatch):
    # Python would leave cut-off bytecode.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    save(Path("out"), {"result.json": "earlier"})
    with started(name, "--seeds", "1", "--jobs", "1", preexec_fn=files_of_at_most(size)) as process:
        out, err = process.communicate(timeout=120)
    assert process.returncode == 2 and "Traceback" not in err, err
    assert json.loads(out)["error"].startswith("Cannot ")
    assert (left_in("out"), Path("out/result.json").read_text()) == (
        [".caprig-manifest.json", "result.json"],
        "earlier",
    )


def test_output_to_a_full_disk_gives_one_message():
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([CAPRIG, "skills"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (2, "caprig: Cannot go on: No space left on device.\n")


def test_a_library_may_turn_the_interruption_into_its_own_error(monkeypatch, capsys):
    def interrupted_import(arguments):
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGTERM)
            raise ImportError("initialization failed") from None

    monkeypatch.setattr("caprig.cap.cli.check.run", interrupted_import)
    assert (main(["check", "task.py"]), capsys.readouterr().err) == (143, "caprig: Interrupted.\n")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_signal_in_a_finaliser_is_not_lost():
    class Unlucky:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    with Interruption(), pytest.raises(KeyboardInterrupt):
        Unlucky()
        for _ in range(3000):
            time.sleep(0.01)


def test_nohup_is_respected():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with Interruption() as interruption:
            signal.raise_signal(signal.SIGHUP)
        assert not interruption.has_come
    finally:
        signal.signal(signal.SIGHUP, before)
