"""Finding and mending the faults of the mutants that `mutants.py` lists.

python benchmarks/repair.py lines|numbers|model [--half open|held-back]
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

from common import JOBS, Quiet, header, row
from mutants import CONSTANT_KINDS, SEEDS, load, references

from caprig.cap.models.embedded.engine import Engine
from caprig.cap.models.embedded.model import EmbeddedModel
from caprig.cap.models.embedded.weights import EMBEDDED, cached_weights
from caprig.cap.rehearsal.batch import Rehearser, rehearse
from caprig.cap.repair.briefs import episode_brief
from caprig.cap.repair.diagnosis.diagnose import diagnose
from caprig.cap.repair.loop import PRACTICE_SEEDS, Demands, Loop
from caprig.cap.repair.tasks import describe_task

FRESH_SEEDS, ROUNDS = 10, 3


@cache
def played(program, source, seed):
    """Episodes are deterministic, and the model often writes the same program."""
    return rehearse(source, references()[program][1], seed)


class Remembering(Rehearser):
    def __init__(self, program):
        super().__init__(references()[program][1])
        self._program = program

    def episodes(self, source, seeds):
        yield from (played(self._program, source, seed) for seed in seeds)


def locate(mutant):
    setup = references()[mutant.program][1]
    episode = rehearse(mutant.source, setup, SEEDS[0])
    diagnosis = diagnose(mutant.source, setup, episode)
    named = diagnosis.suspects if diagnosis else []
    results = {
        "named first": bool(set(named[:1]) & set(mutant.lines)),
        "in the first three": bool(set(named[:3]) & set(mutant.lines)),
        "the line where it stopped": bool(episode.failure and episode.failure.line in mutant.lines),
    }
    return results, episode_brief(mutant.source, episode, diagnosis)


def mend(mutant, model, rounds, given=True):
    setup = references()[mutant.program][1]
    task = describe_task(setup.scene.instruction, setup, PRACTICE_SEEDS[0])
    demands = Demands(FRESH_SEEDS, 0, 0.9, rounds, tunes=not rounds)
    return Loop(task, model, Remembering(mutant.program), demands, Quiet()).run(
        mutant.source if given else None
    )


def tune(mutant):
    outcome = mend(mutant, None, 0)
    return {"repaired": outcome.policy is not None}, outcome.policy or outcome.failed[-1].report


def remembered(choose):
    """The model chooses greedily, so the same page gets the same line."""
    cached = cache(choose)
    return lambda engine, prompt, lines: cached(engine, prompt, tuple(lines))


def with_model(mutants, threads):
    """Plain resampling writes from the instruction and the goal alone, for as many rounds."""
    model, resampled = EmbeddedModel(EMBEDDED.name, lambda: cached_weights(EMBEDDED), threads), {}
    Engine.choose = remembered(Engine.choose)
    for mutant in mutants:
        if mutant.program not in resampled:
            resampled[mutant.program] = mend(mutant, model, ROUNDS, given=False).policy is not None
        outcome = mend(mutant, model, ROUNDS)
        results = {"repaired": outcome.policy is not None, "resampled": resampled[mutant.program]}
        yield results, outcome.policy or f"{outcome.reason}\n{outcome.failed[-1].report}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("lines", "numbers", "model"))
    parser.add_argument("--half", choices=("open", "held-back"))
    parser.add_argument("--jobs", type=int, default=JOBS)
    parser.add_argument("--misses", action="store_true", help="print each miss")
    arguments = parser.parse_args()
    mutants = [m for m in load() if arguments.half in (None, "held-back" if m.held_back else "open")]
    mutants = [m for m in mutants if arguments.what != "numbers" or m.kind in CONSTANT_KINDS]
    counts, columns = Counter(), []
    with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
        job = locate if arguments.what == "lines" else tune
        done = with_model(mutants, arguments.jobs) if arguments.what == "model" else pool.map(job, mutants)
        for mutant, (results, text) in zip(mutants, done, strict=True):
            columns = list(results)
            for group in (mutant.kind, "held back" if mutant.held_back else "open", "all"):
                counts.update([(group, None), *((group, name) for name in results if results[name])])
            if arguments.misses and not results[columns[0]]:
                print(
                    f"--- {mutant.program}, {mutant.kind}, {mutant.lines}\n{mutant.source}{text}", flush=True
                )
    header("Mutants", "count", *columns)
    for group in (*sorted({mutant.kind for mutant in mutants}), "open", "held back", "all"):
        if counts[group, None]:
            row(group, *(counts[group, name] for name in (None, *columns)))


if __name__ == "__main__":
    main()
