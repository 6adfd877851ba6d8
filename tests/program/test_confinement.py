"""Each layer of the runtime, on programs that the static check would have refused."""

import os
import socket
import subprocess
import sys

import pytest
from scripted_server import ScriptedServer, code

from caprig.cap.envs import ProgramEnv
from caprig.cap.program import trust
from caprig.cap.program.runtime.launcher import missing_layers
from caprig.cap.program.runtime.sandbox import Limits, run_program, shut_down
from caprig.robot.errors import InputError

# Restricted builtins only catch mistakes. With the real ones in hand, the kernel's layers are what is left.
REAL_MODULES = (
    "real = find.__globals__['__builtins__']; "
    "os, socket, resource = map(real['__import__'], ['os', 'socket', 'resource'])\n"
)


def require(layer):
    if layer in missing_layers():
        pytest.skip(f"this system has no {layer}")


def run(source, handler, **limits):
    return run_program(source, handler, seed=0, limits=Limits(**limits))


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("import os", "ImportError"),
        ("from caprig.skills import api", "ImportError"),
        ("from numpy import lib", "ImportError"),
        ("open('x')", "NameError"),
        ("eval('1')", "NameError"),
        ("import random; random._os", "AttributeError"),
        ("import typing; typing.sys", "AttributeError"),
        ("import numpy; numpy.fromfile", "AttributeError"),
        ("getattr(find, '__globals__')", "AttributeError"),
    ],
)
def test_builtins_and_imports_are_restricted(source, error, table):
    assert run(source, table).failure.message.startswith(error)


@pytest.mark.parametrize(
    "action",
    [
        "real['open'](old).read()",
        "real['open'](new, 'w')",
        "os.unlink(old)",
        "os.chmod(old, 0)",
        "os.stat(old)",
    ],
)
def test_files_are_out_of_reach(action, tmp_path, table):
    require("seccomp")
    old, new = tmp_path / "old", tmp_path / "new"
    old.write_text("kept")
    outcome = run(f"{REAL_MODULES}old, new = {str(old)!r}, {str(new)!r}\n{action}", table)
    assert outcome.failure.message.startswith("PermissionError")
    assert (old.read_text(), new.exists()) == ("kept", False)


def test_landlock_alone_keeps_files_out_of_reach(tmp_path):
    require("Landlock")
    (tmp_path / "old").write_text("kept")
    script = (
        "from caprig.cap.program.runtime.confinement import deny_files\nimport os\nassert deny_files()\n"
        "for action in (lambda: open('old'), lambda: open('new', 'w'), lambda: os.unlink('old')):\n"
        "    try: action()\n    except PermissionError: print('denied')\n"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert result.stdout.split() == [b"denied"] * 3


def test_sockets_are_out_of_reach(table):
    require("seccomp")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        outcome = run(f"{REAL_MODULES}socket.socket().connect({listener.getsockname()})", table)
        assert outcome.failure.message.startswith("PermissionError")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    "action",
    [
        "os.fork()",
        f"os.execv({sys.executable!r}, ['python', '-c', ''])",
        f"os.kill({os.getpid()}, 0)",
        "resource.getrlimit(resource.RLIMIT_CPU)",
    ],
    ids=["fork", "exec", "signal", "rlimit"],
)
def test_processes_are_out_of_reach(action, table):
    require("seccomp")
    assert run(REAL_MODULES + action, table).failure.message.startswith("PermissionError")


def test_nothing_of_the_host_is_inherited(monkeypatch, table, capfd):
    shut_down()
    monkeypatch.setenv("CAPRIG_TEST_MARK", "1")
    source = (
        f"{REAL_MODULES}print(dict(os.environ), b'CAPRIG_TEST_MARK' in real['__import__']('posix').environ)\n"
        "for fd in range(1, 64):\n    try: os.write(fd, b'leak')\n    except OSError: continue\n    print(fd)"
    )
    assert run(source, table).output == "{} False\n1\n2\n"
    assert "leak" not in "".join(capfd.readouterr())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the address space")
@pytest.mark.parametrize(
    "source",
    ["bytearray(10**9)", "import numpy; numpy.ones(10**8)", "x = []\nwhile True: x.append([0] * 999)"],
)
def test_memory_is_limited(source, table):
    failure = run(source, table, memory_bytes=32 * 2**20).failure
    assert (failure.kind, failure.message) == ("limit", "The program needed more than 32 MB of memory.")


def test_an_endless_loop_ends_at_a_count_and_cannot_catch_that(table):
    source = "n = 0\nwhile True:\n    try:\n        n += 1\n    except BaseException:\n        pass\n"
    first, second = (run(source, table, steps=3000) for _ in range(2))
    assert first == second
    assert (first.failure.kind, first.variables) == ("limit", {"n": "999"})


@pytest.mark.parametrize(
    ("source", "limits", "line", "message"),
    [
        ("while True: home()", {"calls": 20}, 1, "20 skill calls"),
        ("n = 0\nwhile True: n += 1", {"steps": 10**12, "cpu_seconds": 0.1}, 2, "computed for more"),
        ("import itertools; sum(itertools.repeat(0))", {"cpu_seconds": 0.1}, None, "computed for more"),
        (REAL_MODULES + "os.read(0, 1)", {"wall_seconds": 0.2}, None, "took more"),
    ],
    ids=["calls", "cpu", "cpu inside C", "blocked"],
)
def test_the_other_limits_end_a_program(source, limits, line, message, table):
    failure = run(source, table, **limits).failure
    assert (failure.kind, failure.line) == ("limit", line)
    assert message in failure.message
    assert len(table.calls) == limits.get("calls", 0)


def test_a_flood_of_output_is_cut(table):
    outcome = run("while True: print('x' * 10**7)", table, output_characters=100)
    assert (outcome.failure.kind, outcome.failure.line, outcome.output) == ("limit", 1, "x" * 100)


@pytest.mark.parametrize(
    "data",
    [
        "b'junk\\n'",
        "b'x' * 2_000_000",
        """b'{"type": "call", "name": "wait", "arguments": {"seconds": NaN}}\\n'""",
        """b'{"type": "call", "name": 3, "arguments": {}}\\n'""",
        """b'{"type": "failed", "kind": "gate", "message": "", "line": 99}\\n'""",
    ],
)
def test_a_malformed_message_never_reaches_the_handler(data, table):
    failure = run(f"{REAL_MODULES}os.write(0, {data})\nhome()", table).failure
    assert (failure.kind, failure.line, table.calls) == ("exception", None, [])


def test_a_crash_is_a_failure(table):
    assert "exit code 7" in run(f"{REAL_MODULES}os._exit(7)", table).failure.message


def test_programs_run_with_one_warning_where_the_kernel_offers_nothing(tmp_path):
    for name in ("landlock", "pyseccomp"):
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    script = (
        "from caprig.cap.program.runtime.sandbox import run_program\n"
        "for _ in range(2): print(run_program('print(1)', print, seed=0).output, end='')"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert result.stdout == "1\n1\n"
    assert result.stderr.count("no Landlock and no seccomp") == 1


def test_without_seccomp_only_the_users_files_and_the_embedded_models_programs_run(caprig, monkeypatch):
    monkeypatch.setattr(trust, "missing_layers", lambda: ("Landlock", "seccomp"))
    monkeypatch.delenv(trust.OPT_IN, raising=False)
    once = ("--scene", "two.yaml", "--seeds", "1")
    assert caprig("run", "policy.py", *once, program="wait(0.1)").code == 0
    assert "does not understand 'tap'" in caprig("solve", "tap it", *once, "--model", "local").out
    with pytest.raises(InputError, match="code that an agent writes"):
        ProgramEnv("block_onto")
    with ScriptedServer(code('refuse("no")')) as server:
        refused = caprig("solve", "tidy up", *once, "--base-url", server.url)
        assert (refused.code, trust.OPT_IN in refused.err, server.requests) == (2, True, [])
        monkeypatch.setenv(trust.OPT_IN, "1")
        assert caprig("solve", "tidy up", *once, "--base-url", server.url).code == 1
