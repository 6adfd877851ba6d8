"""Faulty programs, made by mutating the reference ones. `repair.py` reads the list that this writes.

python benchmarks/mutants.py
"""

import ast
import json
import math
import random
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import chain, pairwise, zip_longest
from pathlib import Path

from common import EXAMPLES, example

from caprig.cap.rehearsal.batch import rehearse
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.suite.catalogue import built_in_tasks, find_tasks
from caprig.robot.model.cell import built_in_cell
from caprig.robot.objects.parts import COLORS

DATA = Path(__file__).with_name("data")
LIST = DATA / "mutants.json"
PER_KIND, SEEDS = 12, (7000, 7001)
CONSTANT_KINDS = ("offset", "units", "off by one")


@dataclass(frozen=True)
class Mutant:
    program: str
    kind: str
    source: str
    lines: list[int]
    """Those that were changed. For a missing step, the statements on either side of the gap."""
    held_back: bool = False


@cache
def references():
    """By name. A task's variables are drawn once, and become assignments at the top of its program."""
    found = {path.stem: example(path.stem) for path in sorted((EXAMPLES / "policies").glob("*.py"))}
    for task in (*built_in_tasks(), *find_tasks(DATA / "repair")):
        setup = Setup(task.scene, built_in_cell(), task.scene.goal).for_seed(0)
        used = {node.id for node in ast.walk(ast.parse(task.source)) if isinstance(node, ast.Name)}
        values = "".join(f"{name} = {value!r}\n" for name, value in setup.constants.items() if name in used)
        found[task.name] = values + task.source, replace(setup, constants={})
    # One statement a line, and no comments that would give a fault away.
    return {name: (ast.unparse(ast.parse(source)) + "\n", setup) for name, (source, setup) in found.items()}


def load():
    return [Mutant(**fields) for fields in json.loads(LIST.read_text())]


def mutations(name, rng):
    source, setup = references()[name]
    tree, lines = ast.parse(source), source.splitlines()
    colors = sorted({color for entry in setup.scene.objects for color in entry.colors})

    def changed(kind, *replacements):
        number = replacements[0][0].lineno
        line = lines[number - 1]
        for node, text in reversed(replacements):
            line = line[: node.col_offset] + text + line[node.end_col_offset :]
        return Mutant(name, kind, "\n".join([*lines[: number - 1], line, *lines[number:], ""]), [number])

    for node in ast.walk(tree):
        if "check(" in lines[getattr(node, "lineno", 1) - 1]:
            continue
        match node:
            case ast.Constant(float(value)):
                offset = rng.choice((-1, 1)) * rng.uniform(0.03, 0.08)
                yield changed("offset", (node, f"{value + offset:.3f}"))
                # Only angles are over 1.5 and under 6.3.
                wrong = math.degrees(value) if 1.5 < value < 6.3 else value * rng.choice((100, 1000))
                yield changed("units", (node, f"{wrong:.1f}"))
            case ast.Constant(int(value)) if not isinstance(value, bool):
                yield changed("off by one", (node, str(value + rng.choice((-1, 1)))))
            case ast.Constant(str(text)) if (color := text.split(" ")[0]) in COLORS and len(colors) > 1:
                other = rng.choice([other for other in colors if other != color])
                yield changed("object", (node, repr(text.replace(color, other))))
            case ast.List([ast.Constant(str()) as first, second, *_]):
                yield changed("order", (first, ast.unparse(second)), (second, ast.unparse(first)))
    for body in (getattr(node, "body", None) for node in ast.walk(tree)):
        if not isinstance(body, list) or len(body) < 2:
            continue
        for index, step in enumerate(body):
            if isinstance(step, ast.Expr):
                gap = step.lineno
                sides = [gap - 1] * (index > 0) + [gap] * (index + 1 < len(body))
                yield Mutant(name, "missing step", "\n".join([*lines[: gap - 1], *lines[gap:], ""]), sides)
        for first, second in pairwise(body):
            if isinstance(first, ast.Expr) and isinstance(second, ast.Expr):
                a, b = first.lineno, second.lineno
                swapped = [*lines[: a - 1], lines[b - 1], lines[a - 1], *lines[b:], ""]
                yield Mutant(name, "order", "\n".join(swapped), [a, b])


def is_faulty(mutant):
    """It still has a step, the static check lets it through, and it fails on both seeds."""
    steps = (node for node in ast.walk(ast.parse(mutant.source)) if isinstance(node, ast.Expr))
    if all(ast.unparse(step).startswith("check(") for step in steps):
        return False
    setup = references()[mutant.program][1]
    fails = (not rehearse(mutant.source, setup, seed).passed for seed in SEEDS)
    return not vet_for(mutant.source, setup) and all(fails)


def main():
    rng, by_kind, chosen = random.Random(0), defaultdict(lambda: defaultdict(list)), []
    for name, (source, _) in references().items():
        for mutant in mutations(name, rng):
            if mutant.source != source:
                by_kind[mutant.kind][name].append(mutant)
    for kind, by_program in sorted(by_kind.items()):
        # In turn from each program, so that the long ones do not crowd the others out.
        piles = [rng.sample(pile, len(pile)) for pile in rng.sample([*by_program.values()], len(by_program))]
        faulty = filter(is_faulty, filter(None, chain.from_iterable(zip_longest(*piles))))
        taken = [mutant for _, mutant in zip(range(PER_KIND), faulty, strict=False)]
        held_back = rng.sample(range(len(taken)), len(taken) // 2)
        chosen += [replace(mutant, held_back=index in held_back) for index, mutant in enumerate(taken)]
        print(f"{kind}: {len(taken)}", flush=True)
    LIST.write_text(json.dumps([asdict(mutant) for mutant in chosen], indent=1) + "\n")


if __name__ == "__main__":
    main()
