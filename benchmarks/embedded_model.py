"""The embedded model on instructions that it has not seen, beside random sampling from the same grammar.

Each instruction goes through the loop of `caprig solve`, in which the model writes its own goal. The
program that comes out is then judged on other seeds, by a goal that the model neither wrote nor saw.
A hard instruction's first program is compared with those that obey it, which takes no episode.
"""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import yaml
from common import Quiet, header, row

from caprig.cap.models.choose import open_model
from caprig.cap.models.embedded.grammar import Grammar, goal_source, program_source
from caprig.cap.models.embedded.guard.readings import Readings
from caprig.cap.models.random_sampler import RandomSampler
from caprig.cap.program.source import refusal_in
from caprig.cap.rehearsal.batch import Rehearser, rehearse
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.rates import Rate
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.goal_writing import NoGoalError, write_goal
from caprig.cap.repair.loop import PRACTICE_SEEDS, Demands, Loop
from caprig.cap.repair.tasks import describe_task
from caprig.robot.model.cell import built_in_cell
from caprig.sim.scene.scene import load_scene

DATA = Path(__file__).with_name("data")
DEMANDS = Demands(seeds=5, first_seed=0, min_success=0.9, rounds=4)
JUDGING_SEEDS, NEEDED = range(100, 105), 4


@cache
def played(source, scene, goal, seed):
    """Episodes are deterministic, and both samplers often write the same program."""
    return rehearse(source, setup_of(scene, goal), seed)


def setup_of(scene, goal=None):
    return Setup(load_scene(scene if scene == "default" else DATA / f"{scene}.yaml"), built_in_cell(), goal)


class Remembering(Rehearser):
    def __init__(self, scene, goal):
        super().__init__(setup_of(scene, goal))
        self.scene = scene

    def episodes(self, source, seeds):
        yield from (played(source, self.scene, self.setup.goal, seed) for seed in seeds)


def solve(model, scene, instruction):
    """The program that caprig reports as a success, or None; and what there is to say about it."""
    setup = setup_of(scene)
    task = describe_task(instruction, setup, PRACTICE_SEEDS[0])
    try:
        goal, _ = write_goal(model, task, setup, PRACTICE_SEEDS[0])
        outcome = Loop(replace(task, goal=goal), model, Remembering(scene, goal), DEMANDS, Quiet()).run()
    except (NoGoalError, GoalError) as error:
        return None, str(error)
    reports = [attempt.report.splitlines()[0] for attempt in outcome.failed]
    return outcome.policy, f"{goal} -> {outcome.policy or [outcome.reason, *reports]!r}"


def read_hard(model, scene, instruction, right):
    """`right` has the programs that obey it, as the model spells them."""
    task = describe_task(instruction, setup_of(scene), PRACTICE_SEEDS[0])
    goal = model.write_goal(task, []).source
    if refusal_in(goal) is not None:
        return "refused"
    program = model.write_program(replace(task, goal=goal), []).source
    plans = Readings(instruction, task.objects, (), Grammar(instruction, task.objects)).plans
    obeying = [plan for plan in plans if "; ".join(step.action.text for step in plan) in right]
    is_right = any((goal_source(plan), program_source(plan)) == (goal, program) for plan in obeying)
    return "obeyed" if is_right else "misread"


def hard(model):
    outcomes = []
    for scene, cases in yaml.safe_load((DATA / "hard_instructions.yaml").read_text()).items():
        for instruction, right in cases.items():
            outcomes.append(read_hard(model, scene, instruction, right))
            print(f"{outcomes[-1]}: {instruction}", flush=True)
    header("Hard instructions", "Obeyed", "Refused", "Misread")
    row(len(outcomes), *map(outcomes.count, ("obeyed", "refused", "misread")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    parser.add_argument("--only", choices=("hard", "plain"))
    arguments = parser.parse_args()
    models = {"model": open_model(arguments.model, None), "random sampling": RandomSampler(0)}
    if arguments.only != "plain":
        hard(models["model"])
    if arguments.only == "hard":
        return
    results = {name: [] for name in models}
    for scene, goals in yaml.safe_load((DATA / "instructions.yaml").read_text()).items():
        for instruction, goal in goals.items():
            for name, model in models.items():
                policy, remark = solve(model, scene, instruction)
                episodes = (
                    [played(policy, scene, goal.strip(), seed) for seed in JUDGING_SEEDS] if policy else []
                )
                solved = sum(episode.passed for episode in episodes) >= NEEDED
                results[name].append("solved" if solved else "misread" if policy else "gave up")
                print(f"{name}, {results[name][-1]}: {instruction}\n    {remark}", flush=True)
    header("", "Solved", "Reported success on a misreading", "Said that it failed")
    for name, outcomes in results.items():
        row(
            name,
            Rate.of(o == "solved" for o in outcomes),
            outcomes.count("misread"),
            outcomes.count("gave up"),
        )


if __name__ == "__main__":
    main()
