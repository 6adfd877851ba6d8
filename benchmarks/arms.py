"""Success rates of unchanged programs by the truth, on each arm, in each engine and cell, monitors on."""

import argparse
from dataclasses import replace
from itertools import product

from common import JOBS, example, header, row

from caprig.cap.rehearsal.batch import Rehearser
from caprig.robot.model.cell import load_cell
from caprig.sim.engines.names import ENGINES

ROWS = {
    "tasks": ("block_on_block", "all_into_bowl"),
    "arms": ("panda", "fr3", "xarm6", "ur5e"),
    "engines": ENGINES,
    "cells": ("built_in", "wrist"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=JOBS)
    for name, choices in ROWS.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    options, failures = parser.parse_args(), []
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    header("Task", "Arm", "Engine", "Cell", "Succeeded", "Verdict pass", "With an alarm")
    for case in product(*(getattr(options, name) for name in ROWS)):
        task, arm, engine, cell = case
        source, setup = example(task, engine=engine)
        with Rehearser(replace(setup, cell=load_cell(cell).with_arm(arm)), options.jobs) as rehearser:
            played = list(rehearser.episodes(source, seeds))
        row(
            *case,
            f"{sum(bool(episode.success) for episode in played)} of {len(played)}",
            sum(episode.verdict == "pass" for episode in played),
            sum(bool(episode.alarms) for episode in played),
        )
        failures += [(case, episode) for episode in played if episode.failure]
    print()
    for case, episode in failures:
        print(f"{', '.join(case)}, {episode.seed=}, {episode.success=}: {episode.failure.message}")


if __name__ == "__main__":
    main()
