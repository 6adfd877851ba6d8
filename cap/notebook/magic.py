"""The `%%cap` cell magic. Registering it imports nothing heavy."""

import ast
import re
import shlex
from argparse import SUPPRESS, ArgumentParser
from keyword import iskeyword
from typing import Any, NoReturn

from caprig.cap.workflows.hosting import plain_errors
from caprig.robot.errors import InputError, suggest

_BENCH, _RESULT = "bench", "result"
_CODE = re.compile(
    r"^\s*(@\w|def \w+\(|from [\w.]+ import |import [\w.]+( as \w+)?$|[\w.]+\(|[\w, ]+ = \S|```)", re.M
)


def register(shell: Any) -> None:
    def cap(line: str, cell: str) -> object:
        """%%cap [VARIABLE] [--teach NAME | --solve | --run | --repair] [--bench VARIABLE] [OPTIONS]

        A cell of plain words is solved, and a program is rehearsed. The result is shown, and bound to
        VARIABLE (by default `result`). OPTIONS are those of the commands, such as --goal EXPR and --seeds N.
        The rest come from the cap.Bench in the variable `bench`, if there is one.

          --teach NAME     ask for a skill of this name, of which the instruction is one use
          --solve, --run   say which the cell is
          --repair         rehearse the program, and mend it if it fails
        """
        with plain_errors():
            return _execute(line, cell, shell.user_ns)

    # A goal's braces and $names are its own, and not for IPython to fill in.
    vars(cap)["_ipython_magic_no_var_expand"] = True
    shell.register_magic_function(cap, "cell", "cap")


def is_program(cell: str) -> bool:
    """Broken code is code too, so that it gets a line number and costs no model call."""
    if _CODE.search(cell):
        return True
    try:
        tree = ast.parse(cell.strip())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return any(isinstance(node, ast.Call) for node in ast.walk(tree)) and bool(re.search(r"\w\(", cell))


def read_line(line: str) -> dict[str, Any]:
    from caprig.cap.notebook.options import FLAGS, NAMES

    parser = _Parser(add_help=False, allow_abbrev=False, argument_default=SUPPRESS)
    parser.add_argument("variable", nargs="?", default=_RESULT)
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--teach")
    for mode in ("solve", "run", "repair"):
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode)
    options = {f"--{name.replace('_', '-')}": name for name in (*NAMES, "bench", "instruction")}
    for option, name in options.items():
        parser.add_argument(option, action="store_true" if name in FLAGS else "store")
    try:
        given, rest = parser.parse_known_args(shlex.split(line))
    except ValueError as error:
        raise InputError(f"The %%cap line cannot be read: {str(error).lower()}.") from error
    if unknown := next((word.partition("=")[0] for word in rest if word.startswith("-")), None):
        known = [*options, "--teach", "--solve", "--run", "--repair"]
        raise InputError(f"%%cap has no option {unknown}. {suggest(unknown, known)}")
    if rest:
        raise InputError(
            f"The %%cap line has a stray {rest[0]!r}. Quote a value that has spaces, and put the instruction "
            "or the program on the lines below."
        )
    if not given.variable.isidentifier() or iskeyword(given.variable) or given.variable in ("cap", _BENCH):
        raise InputError(f"The result cannot be bound to {given.variable!r}. Choose another variable.")
    return vars(given)


def _execute(line: str, cell: str, variables: dict[str, Any]) -> object:
    from caprig.cap.notebook.bench import Bench

    options = read_line(line)
    variable, skill, named = options.pop("variable"), options.pop("teach", None), options.pop("bench", None)
    mode = options.pop("mode", "run" if skill is None and is_program(cell) else "solve")
    if not isinstance(bench := variables.get(named or _BENCH), Bench):
        if named:
            raise InputError(f"{named} is not a cap.Bench.")
        bench = Bench()
    if not cell.strip():
        raise InputError("The cell is empty. Write an instruction or a program under the %%cap line.")
    if "instruction" in options and mode != "repair":
        raise InputError("--instruction goes with --repair. Otherwise the cell is the instruction.")
    text = " ".join(cell.split()) if mode == "solve" else f"{cell}\n"
    result = getattr(bench, mode)(text, **options) if skill is None else bench.teach(skill, text, **options)
    variables[variable] = result
    return result


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"%%cap: {message.removeprefix('argument ')}.")
