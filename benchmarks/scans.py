"""Each scan in a folder, picked by name from among four objects, and put in or on another.

The scan lies in any pose in which it rests. Poses in which the gripper cannot hold it are listed apart, and
must fail with that reason. The folder has a subfolder with a textured.obj for each scan, as in the YCB set.
"""

import argparse
import math
import re
from collections import Counter
from pathlib import Path

from common import JOBS, header, row  # isort: skip

import numpy as np

from caprig.cap.rehearsal.batch import rehearse
from caprig.cap.rehearsal.episode import start_world
from caprig.cap.rehearsal.pool import Processes
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.model.cell import built_in_cell
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.scene import Scene
from caprig.skills.planning.grasps import can_be_held
from caprig.skills.planning.hand_model import hand_of

REFUSAL = "cannot hold"


def entries_in(folder):
    """Scene entries by name. A table in the folder's README.md may give the masses in kg."""
    notes = folder / "README.md"
    masses = dict(re.findall(r"(\w+) \| (\d\.\d+)", notes.read_text())) if notes.exists() else {}
    entries = {}
    for file in sorted(folder.glob("*/textured.obj")):
        stem = file.parent.name
        name = re.sub(r"^[\d\W_]+", "", stem).replace("_", " ")
        entries[name] = {"name": name, "file": file} | (
            {"mass": float(masses[stem])} if stem in masses else {}
        )
    return entries


def model_of(entry):
    (part,) = Scene.model_validate({"objects": [entry]}).catalogue()
    return part.sized(part.largest)


def can_take(receiver, model):
    """Whether the receiver, as its file has it, is a sensible place for an object of that size."""
    _, breadth, length = sorted(model.size)
    solid = Solid(receiver, np.eye(4))
    if not solid.opens_upwards:
        return False
    opening = 2 * solid.inner_half(math.inf).min()
    return breadth < 0.75 * opening and length < 1.7 * opening


def task(name, entries, models, seed):
    """The scene, and the receiver's name. The seed draws the receiver and the two other objects."""
    rng = np.random.default_rng([seed, *name.encode()])
    others = [other for other in entries if other != name]
    receivers = [other for other in others if can_take(models[other], models[name])]
    # What fits into nothing goes onto the widest of the others.
    receiver = str(rng.choice(receivers or [max(others, key=lambda other: min(models[other].size[:2]))]))
    rest = rng.choice(
        [other for other in others if other != receiver], min(2, len(others) - 1), replace=False
    )
    objects = [entries[receiver], *(entries[str(other)] | {"rpy": "any"} for other in (name, *rest))]
    return Scene.model_validate({"objects": objects}), receiver


def pose_name(solid):
    """Such as "+z up", by the own axis that is nearest to the vertical."""
    up = solid.rotation[2]
    axis = int(np.abs(up).argmax())
    off = round(math.degrees(math.acos(min(abs(up[axis]), 1.0))) / 15) * 15
    return f"{'+' if up[axis] > 0 else '-'}{'xyz'[axis]} up" + (f" (tilted by {off} degrees)" if off else "")


def by_place(name, receiver, start):
    """Without a catalogue nothing has a name, so a user would point: each is the object nearest a point."""
    points = (start[one].solid.position[:2].round(2).tolist() for one in (name, receiver))
    return [f'nearest(find_all("object"), {point})' for point in points]


def trial(job):
    """The pose, whether the gripper can hold it so, and the episode."""
    name, receiver, scene, use_catalogue, seed = job
    cell, words = built_in_cell(), [f'"{name}"', f'"{receiver}"']
    start = start_world(Setup(scene, cell), seed)[0].truth()
    thing, place = words if use_catalogue else by_place(name, receiver, start)
    setup = Setup(scene, cell, f"is_at({thing}, on({place}))", use_catalogue)
    episode = rehearse(f"put({thing}, on({place}))", setup, seed)
    return pose_name(start[name].solid), can_be_held(start[name].solid, hand_of(cell)), episode


def trials(jobs, workers):
    if workers == 1:
        return [(job, trial(job)) for job in jobs]
    pool = Processes(workers)
    try:
        return list(pool.run(trial, jobs))
    finally:
        pool.close()


def report(results):
    header("Scan", "Passed", "False passes", "With a mishap", "Poses that cannot be held (refused for that)")
    by_name, notes = {}, []
    for (name, receiver, *_), (pose, is_holdable, episode) in results:
        by_name.setdefault(name, []).append((pose, is_holdable, episode))
        message = episode.failure.message if episode.failure else ""
        if not (episode.passed if is_holdable else REFUSAL in message):
            notes.append(
                f"{name}, {pose}, to the {receiver}, seed {episode.seed}: {message or 'it was moved'}"
            )
    everything = [one for trials in by_name.values() for one in trials]
    for name, own in (*sorted(by_name.items()), ("all", everything)):
        held = [episode for _, is_holdable, episode in own if is_holdable]
        others = [(pose, episode) for pose, is_holdable, episode in own if not is_holdable]
        refused = Counter(pose for pose, e in others if e.failure and REFUSAL in e.failure.message)
        poses = (f"{pose}: {refused[pose]} of {n}" for pose, n in Counter(pose for pose, _ in others).items())
        row(
            name,
            f"{sum(episode.passed for episode in held)} of {len(held)}",
            sum(episode.verdict == "pass" and not episode.success for *_, episode in own),
            sum(bool(episode.mishaps) for episode in held),
            f"{refused.total()} of {len(others)}" if name == "all" else "; ".join(poses),
        )
    print("", *notes, "", sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=20, help="episodes for each scan")
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the scans to move")
    parser.add_argument("--catalogue", choices=("with", "without", "both"), default="both")
    parser.add_argument("--jobs", type=int, default=JOBS)
    options = parser.parse_args()
    entries = entries_in(options.folder.resolve())
    if len(entries) < 2:
        parser.error(f"{options.folder} needs two or more subfolders with a textured.obj")
    models = {name: model_of(entry) for name, entry in entries.items()}
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for mode in ("with", "without") if options.catalogue == "both" else (options.catalogue,):
        print(f"{mode.capitalize()} a catalogue\n")
        drawn = ((name, task(name, entries, models, s), s) for name in options.only or entries for s in seeds)
        jobs = [(name, receiver, scene, mode == "with", seed) for name, (scene, receiver), seed in drawn]
        report(trials(jobs, options.jobs))


if __name__ == "__main__":
    main()
