"""What programs may use. The static check and the runtime both read these tables."""

import builtins

API_MODULE = "caprig.skills"
LIBRARY = "my_skills"
"""The package of a user's own skills, and the folder that holds it by default."""

MODULES = (
    "__future__",
    "abc",
    "bisect",
    API_MODULE,
    "collections",
    "collections.abc",
    "contextlib",
    "copy",
    "dataclasses",
    "enum",
    "fractions",
    "functools",
    "heapq",
    "itertools",
    "json",
    "math",
    "numpy",
    "numpy.linalg",
    "numpy.random",
    "numpy.typing",
    "operator",
    "random",
    "re",
    "statistics",
    "string",
    "typing",
)

GOAL_MODULES = {"math": "math", "np": "numpy"}
"""A goal is one expression and cannot import, so it is given these names."""

_FUNCTIONS = """
    abs all any ascii bin bool bytearray bytes callable chr classmethod complex dict divmod enumerate exit
    filter float format frozenset getattr hasattr hash hex id int isinstance issubclass iter len list map max
    min next object oct ord pow print property quit range repr reversed round set slice sorted staticmethod
    str sum super tuple type zip Ellipsis NotImplemented
"""
_EXCEPTIONS = [
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
]
BUILTINS = frozenset([*_FUNCTIONS.split(), *_EXCEPTIONS])

_FILES_AND_MEMORY = """
    ctypes ctypeslib dump fromfile fromregex genfromtxt load loadtxt memmap save savetxt savez
    savez_compressed tofile
"""
_INTERPRETER = """
    ag_code ag_frame cr_code cr_frame f_back f_builtins f_code f_globals f_locals f_trace gi_code gi_frame
    tb_frame tb_next get_type_hints no_type_check ForwardRef Formatter SystemRandom
"""
_REFUSED_ATTRIBUTES = frozenset((_FILES_AND_MEMORY + _INTERPRETER).split())
_HARMLESS_DUNDERS = frozenset({"__doc__", "__init__", "__name__", "__post_init__"})
_NAMED_TUPLE_METHODS = frozenset({"_asdict", "_fields", "_make", "_replace"})

_IMPORT_HINTS = {
    "time": "To pause, call wait(seconds).",
    "sys": "To end early, call refuse(reason), or return from a function.",
    "logging": "Use print() or say().",
}


def is_open_attribute(name: str) -> bool:
    """False for private attributes and for those that lead to files, raw memory or the interpreter."""
    if name.startswith("_"):
        return name in _HARMLESS_DUNDERS or name in _NAMED_TUPLE_METHODS
    return name not in _REFUSED_ATTRIBUTES


def import_refusal(module: str) -> str:
    choices = ", ".join(name for name in MODULES if name != "__future__")
    hint = _IMPORT_HINTS.get(module, f"They may import {choices}.")
    return f"Programs cannot import {module}. {hint}"
