"""The `caprig` command. Each subcommand is imported only when it runs, so that `--help` is quick."""

import atexit
import gc
import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper

from caprig.cap.cli.interruption import Interruption
from caprig.cap.cli.parser import build_parser
from caprig.cap.deploy.refusal import NotRunError
from caprig.robot.errors import InputError, ServiceError

_EXIT_CODES = {NotRunError: 1, InputError: 2, OSError: 2, ServiceError: 3}


def main(argv: Sequence[str] | None = None) -> int:
    return execute(build_parser().parse_args(argv))


def execute(arguments: Namespace) -> int:
    # The arrays are small, so threads in numpy and OpenCV only cost. --jobs is what uses more cores.
    for variable in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)
    with Interruption() as interruption:
        try:
            return _run(arguments)
        except (KeyboardInterrupt, Exception) as error:
            # A library that is interrupted, as while it is imported, may raise something of its own.
            if interruption.has_come or isinstance(error, KeyboardInterrupt):
                _report("Interrupted.", arguments.json)
                return interruption.exit_code
            if not isinstance(error, tuple(_EXIT_CODES)):
                raise
            if not isinstance(error, BrokenPipeError):
                _report(_message(error), arguments.json)
            return next(code for kind, code in _EXIT_CODES.items() if isinstance(error, kind))
        finally:
            _drop_unwritable_output()


def _run(arguments: Namespace) -> int:
    # Looking for garbage among all that is imported, then and at the exit, is a fifth of a short command.
    atexit.register(gc.freeze)
    gc.disable()
    try:
        command = import_module(f".{arguments.command}", arguments.package)
    finally:
        gc.enable()
    code: int = command.run(arguments)
    sys.stdout.flush()
    return code


def _message(error: BaseException) -> str:
    if isinstance(error, OSError):
        return f"Cannot go on: {error.strerror or error}{f' ({error.filename})' if error.filename else ''}."
    return str(error)


def _report(message: str, as_json: bool) -> None:
    from caprig.cap.workflows.terminal import printable

    with suppress(OSError):
        print(f"caprig: {printable(message)}", file=sys.stderr)
    if as_json:
        with suppress(OSError):
            print(json.dumps({"version": 1, "error": message}))


def _drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and complain."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
