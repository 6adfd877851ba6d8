"""Detection, delay and recovery for each fault, and false alarms, on blocks or on scanned objects."""

import argparse
import statistics
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import islice
from multiprocessing import get_context

import mujoco
import numpy as np
from common import JOBS, episodes, example, header, row

from caprig.cap.rehearsal.episode import play
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.model.spec import WORLD
from caprig.sim.engines.physics import INTRUDER
from caprig.sim.faults.names import FAULTS
from caprig.sim.world import TICK

TASKS = ("block_on_block", "five_steps")
RECOVERABLE = ("slip", "shove", "knock", "empty-grasp")
CLEAN_SEEDS = 10_000
FIRST_SEEDS = {fault: 40_000 + 1000 * index for index, fault in enumerate(FAULTS)}


def struck(task, fault, count, first):
    with closing(episodes(*example(task, fault=fault), range(first, first + 3 * count))) as played:
        return list(islice((episode for episode in played if episode.fault), count))


def stop_of(task, fault, seed):
    """The episode, and whether it stopped safely by the truth."""
    episode, world = play(*example(task, fault=fault), seed)
    if not (episode.fault and episode.alarms and episode.failure and episode.failure.kind == "monitor"):
        return episode, False
    alarm = round(episode.alarms[-1].time / TICK)
    joints = np.array(world.history)[:, : len(world.cell.arm.joints)]
    at_rest = np.abs(joints[-1] - joints[-2]).max() < 1e-4
    moved_on = any(motion.ticks.start >= alarm for motion in world.motions)
    letting_go = any(motion.kind == "open" and motion.ticks.stop >= alarm for motion in world.motions)
    then, now = world.truth(alarm), world.truth()
    dropped = not letting_go and any(
        thing.held and not thing.on_table and not thing.rests_on and not now[name].held
        for name, thing in then.items()
    )
    return episode, at_rest and not (moved_on or dropped or touches_intruder(world, alarm))


def touches_intruder(world, since):
    model, hand = world.model, world.model.geom(INTRUDER).id
    arm = np.flatnonzero(model.geom_contype != WORLD)
    poses = (world.posed(tick) for tick in range(max(since - 15, 0), world.tick))
    return any(
        mujoco.mj_geomDistance(model, data, hand, geom, 0.01, None) < 0 for data in poses for geom in arm
    )


def stops(task, fault, count, first):
    found = []
    with ProcessPoolExecutor(JOBS, get_context("spawn")) as pool:
        while (missing := count - len(found)) > 0:
            results = pool.map(stop_of, [task] * missing, [fault] * missing, range(first, first + missing))
            found += [(episode, safe) for episode, safe in results if episode.fault]
            first += missing
    return found


def fault_row(fault, tasks, each, compare):
    first, notes = FIRST_SEEDS[fault], []
    if fault in RECOVERABLE:
        played, unwatched = [], []
        for task in tasks:
            played += (own := struck(task, fault, each, first))
            off = example(task, fault=fault, monitoring=Monitoring("off"))
            unwatched += episodes(*off, [episode.seed for episode in own]) if compare else []
        outcome = (
            f"{sum(e.success for e in played)} succeed",
            sum(e.success for e in unwatched) if compare else "",
        )
        notes = [episode for episode in played if not episode.success]
    else:
        results = [result for task in tasks for result in stops(task, fault, each, first)]
        played = [episode for episode, _ in results]
        outcome = f"{sum(safe for _, safe in results)} stop safely", ""
        notes = [episode for episode, safe in results if not safe]
    delays = [episode.delay for episode in played if episode.delay is not None]
    false_passes = sum(episode.verdict == "pass" and not episode.success for episode in played)
    speed = f"{statistics.median(delays):.2f} s", f"{np.quantile(delays, 0.95):.2f} s"
    row(f"`{fault}`", f"{len(delays)} of {len(played)}", *speed, *outcome, false_passes)
    return [
        f"{fault}, seed {e.seed}, {len(e.objects)} objects: {e.failure and e.failure.message}" for e in notes
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--struck", type=int, default=100, help="episodes of each fault, shared by the tasks")
    parser.add_argument(
        "--clean", type=int, default=400, help="episodes without a fault, shared by the tasks"
    )
    parser.add_argument("--faults", nargs="*", choices=FAULTS, default=FAULTS)
    parser.add_argument("--tasks", nargs="+", default=TASKS, help='examples, or "scans"')
    parser.add_argument("--compare", action="store_true", help="play each again with the monitors off")
    arguments, notes = parser.parse_args(), []
    header(
        "Fault",
        "Alarm in",
        "Median delay",
        "95th percentile",
        "Outcome",
        "Succeed with monitors off",
        "False passes",
    )
    for fault in arguments.faults:
        notes += fault_row(
            fault, arguments.tasks, arguments.struck // len(arguments.tasks), arguments.compare
        )
    for task in arguments.tasks if arguments.clean else ():
        played = list(
            episodes(
                *example(task), range(CLEAN_SEEDS, CLEAN_SEEDS + arguments.clean // len(arguments.tasks))
            )
        )
        alarmed = [episode for episode in played if episode.alarms]
        false_passes = sum(episode.verdict == "pass" and not episode.success for episode in played)
        succeed = f"{sum(episode.success for episode in played)} succeed"
        row(f"none, {task}", f"{len(alarmed)} of {len(played)}", "", "", succeed, "", false_passes)
        notes += [f"{task}, seed {episode.seed}: {episode.alarms[0]}" for episode in alarmed]
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
