"""The `caprig` command. Each subcommand is imported only when it runs, so that `--help` is quick."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from caprig.cap.cli.parser import build_parser
from caprig.cap.deploy.refusal import NotRunError
from caprig.robot.errors import InputError, ServiceError

INTERRUPTED = 130
_EXIT_CODES = {NotRunError: 1, InputError: 2, ServiceError: 3}


def main(argv: Sequence[str] | None = None) -> int:
    return execute(build_parser().parse_args(argv))


def execute(arguments: Namespace) -> int:
    # The arrays are small, so threads in numpy and OpenCV only cost. --jobs is what uses more cores.
    for variable in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)
    try:
        code: int = import_module(f"caprig.cap.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except (NotRunError, InputError, ServiceError) as error:
        _report(str(error), arguments.json)
        return next(code for kind, code in _EXIT_CODES.items() if isinstance(error, kind))
    except KeyboardInterrupt:
        _report("Interrupted.", arguments.json)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _EXIT_CODES[InputError]
    return code


def _report(message: str, as_json: bool) -> None:
    from caprig.cap.cli.terminal import printable

    print(f"caprig: {printable(message)}", file=sys.stderr)
    if as_json:
        print(json.dumps({"version": 1, "error": message}))
