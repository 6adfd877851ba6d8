"""A user's skill files as text, and the part of them that one program needs."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePath
from typing import Any

from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.slicing import needed_part, skills_in
from caprig.cap.program.source import parse
from caprig.robot.errors import InputError, suggest


@dataclass(frozen=True)
class Bundle:
    """What a program imports from a library, directly or not."""

    folder: str = LIBRARY
    modules: dict[str, str] = field(default_factory=dict)
    """The needed part of each file, by the file's stem."""
    exports: dict[str, str] = field(default_factory=dict)
    """The stem for each skill that is imported from the package itself."""
    skills: tuple[str, ...] = ()
    """Those that the program itself imports."""
    lines: dict[str, int] = field(default_factory=dict)
    """For each stem, the program's line that brings it in."""
    problems: tuple[Diagnostic, ...] = ()

    def path(self, stem: str) -> str:
        return str(PurePath(self.folder, f"{stem}.py"))

    @property
    def essence(self) -> dict[str, list[str]]:
        """What to hash: it is the same wherever the folder is, and whatever else the files hold."""
        return {
            stem: [line for line in source.split("\n") if line.strip()]
            for stem, source in sorted(self.modules.items())
        }


@dataclass(frozen=True)
class Library:
    files: dict[str, str] = field(default_factory=dict)
    """Each file's source, by its stem."""
    folder: str | None = None
    """Where they were read, as the user named it."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why, for each file that could not be read."""

    @cached_property
    def homes(self) -> dict[str, list[str]]:
        """For each skill, the stems of the files that define it. More than one is an error."""
        found: dict[str, list[str]] = {}
        for stem, source in sorted(self.files.items()):
            for name in _skill_names(source):
                found.setdefault(name, []).append(stem)
        return dict(sorted(found.items()))

    def path(self, stem: str) -> str:
        return Bundle(self.folder or LIBRARY).path(stem)

    def no_such_skill(self, name: str) -> str:
        hint = suggest(name, self.homes) if self.homes else "It has none yet."
        return f"{self.folder or LIBRARY} has no skill {name}. {hint}"

    def bundle(self, *sources: str) -> Bundle:
        """For a program or a goal, or for several together."""
        linker = _Linker(self)
        for source in sources:
            if LIBRARY in source:
                linker.follow(source, None, None)
        return linker.bundle()

    def bundle_of(self, skill: str) -> Bundle:
        return self.bundle(f"from {LIBRARY} import {skill}")

    def document(self, *sources: str) -> dict[str, Any]:
        """As JSON, with only the files that these programs or goals need."""
        return {
            "folder": self.folder,
            "files": {stem: self.files[stem] for stem in self.bundle(*sources).modules},
        }

    @staticmethod
    def from_document(document: object) -> "Library":
        match document:
            case None:
                return NO_LIBRARY
            case {"folder": str() | None as folder, "files": dict(files)} if all(
                isinstance(source, str) and PurePath(stem).name == stem for stem, source in files.items()
            ):
                return Library(files, folder)
        raise InputError("The stored skills cannot be read: they need a `folder`, and `files` of text.")


NO_LIBRARY, NO_BUNDLE = Library(), Bundle()


class _Linker:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._wanted: dict[str, frozenset[str] | None] = {}
        self._imports: dict[str, set[str]] = {}
        self._exports: dict[str, str] = {}
        self._skills: list[str] = []
        self._lines: dict[str, int] = {}
        self._problems: set[Diagnostic] = set()

    def follow(self, source: str, importer: str | None, program_line: int | None) -> None:
        library = self._library
        for line, stem, name in _requests(source, importer is not None, tuple(library.homes)):
            if stem is None and name in library.homes:
                stem = self._exports[name] = library.homes[name][0]
                problem = self._ambiguity(name)
            else:
                stem, name = (name or "", None) if stem is None else (stem, name)
                problem = None if stem in library.files else self._absence(stem)
            if problem:
                lead = f"{library.path(importer)}:{line}: " if importer else ""
                self._problems.add(Diagnostic(program_line or line, lead + problem))
                continue
            if importer is None:
                self._skills += [one for one in _skill_names(library.files[stem]) if name in (None, one)]
            else:
                self._imports.setdefault(importer, set()).add(stem)
            self._lines.setdefault(stem, program_line or line)
            before = self._wanted.get(stem, frozenset())
            self._wanted[stem] = None if name is None or before is None else before | {name}
            if self._wanted[stem] != before:
                self.follow(needed_part(library.files[stem], self._wanted[stem]), stem, program_line or line)

    def bundle(self) -> Bundle:
        library = self._library
        try:
            TopologicalSorter({stem: sorted(used) for stem, used in self._imports.items()}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            message = (
                f"These files import each other in a cycle: {' -> '.join(map(library.path, cycle))}. "
                "Move what they share to a file of its own."
            )
            self._problems.add(Diagnostic(self._lines[cycle[0]], message))
        return Bundle(
            library.folder or LIBRARY,
            {stem: needed_part(library.files[stem], names) for stem, names in self._wanted.items()},
            self._exports,
            tuple(dict.fromkeys(self._skills)),
            self._lines,
            tuple(sorted(self._problems)),
        )

    def _ambiguity(self, name: str) -> str | None:
        paths = [self._library.path(stem) for stem in self._library.homes[name]]
        return f"{name} is defined in {' and in '.join(paths)}. Rename or remove one." if paths[1:] else None

    def _absence(self, name: str) -> str:
        library = self._library
        if name in library.unreadable:
            return library.unreadable[name]
        if library.folder is None and not library.files:
            return f"There is no {LIBRARY} folder here to import {name} from. Name one with --skills DIR."
        for stem, source in library.files.items():
            if re.search(rf"^def {re.escape(name)}\(", source, re.MULTILINE):
                return (
                    f"{name} in {library.path(stem)} is no skill. Mark it with @skill(ensures=...), "
                    f"or import it from {LIBRARY}.{stem}."
                )
        return " ".join([library.no_such_skill(name), *library.unreadable.values()])


@lru_cache(512)
def _skill_names(source: str) -> tuple[str, ...]:
    try:
        return tuple(skills_in(source))
    except SyntaxError:
        # A guess, so that importing one reports the syntax error and not a missing skill.
        found = re.findall(r"^@skill\b.*?^def (\w+)", source, re.MULTILINE | re.DOTALL)
        return tuple(dict.fromkeys(found))


def _requests(
    source: str, is_file: bool, skills: tuple[str, ...]
) -> Iterator[tuple[int, str | None, str | None]]:
    """Line, stem and name. No stem is the package itself, and no name is the whole file."""
    try:
        nodes = list(ast.walk(parse(source.strip(" "))))
    except SyntaxError:
        return
    aliases = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    packages = {LIBRARY, *(alias.asname for alias in aliases if alias.name == LIBRARY)}
    for alias in aliases:
        if alias.name.startswith(f"{LIBRARY}."):
            yield alias.lineno, alias.name.partition(".")[2], None
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id=owner)) if owner in packages:
                yield node.lineno, None, node.attr
            case ast.ImportFrom(module=module, level=level) if level <= is_file:
                package, _, stem = (f"{LIBRARY}." * level + (module or "")).partition(".")
                for alias in node.names if package == LIBRARY else []:
                    if alias.name != "*":
                        yield node.lineno, stem or None, alias.name
                    elif stem:
                        yield node.lineno, stem, None
                    else:
                        read = {one.id for one in nodes if isinstance(one, ast.Name)}
                        yield from ((node.lineno, None, name) for name in skills if name in read)
