"""Trains the networks of caprig.monitors.perception.learned on simulated clutter. It needs torch, and 16 GB.

python benchmarks/clutter_training.py [--frames N]
"""

import argparse
import json
from dataclasses import dataclass, replace
from itertools import count, islice, pairwise

import common  # noqa: F401
import numpy as np
import torch
from clutter_camera import shot
from clutter_scenes import FAMILIES

from caprig.monitors.perception.learned.foreground import STRANGENESS, cell_features
from caprig.monitors.perception.learned.merging import merged
from caprig.monitors.perception.learned.mosaic import mosaic_of
from caprig.monitors.perception.learned.network import WEIGHTS, Network
from caprig.monitors.perception.learned.patch_features import pair_features, patch_features
from caprig.monitors.perception.learned.patches import AREA, Patches
from caprig.monitors.perception.learned.segmenter import usable_pixels
from caprig.monitors.perception.learned.view import view_of
from caprig.monitors.perception.table import level
from caprig.monitors.perception.tabletop import over_the_table
from caprig.robot.geometry.camera import Frame, Intrinsics
from caprig.robot.io.files import write_atomically

FIRST_SEED = 10_000
"""Clear of the held-back and the development seeds."""
LARGE = 0.05
"""In square decimetres. Every pair of patches this large is learnt from, and a share of the smaller ones."""


@dataclass(frozen=True)
class Lesson:
    mosaic: object
    features: np.ndarray
    usable: np.ndarray
    shares: np.ndarray
    """For each cell, its pixels of the table and then of each thing."""


def lesson(case, stride):
    """`stride` thins the image, as a camera with fewer pixels would."""
    grid, lens = np.s_[::stride, ::stride], case.frame.intrinsics
    lens = Intrinsics(
        lens.width // stride,
        lens.height // stride,
        *(v / stride for v in (lens.fx, lens.fy, lens.cx, lens.cy)),
    )
    view = view_of(level(Frame(case.frame.color[grid].copy(), case.frame.depth[grid].copy(), lens)), None)
    free = view.wanted & over_the_table(view)
    mosaic = mosaic_of(view, view.pitch(np.flatnonzero(free & view.raised)))
    shares = np.zeros((len(mosaic.counts), len(case.things) + 1), np.float32)
    np.add.at(shares, (mosaic.cells, case.owners[grid] + 1), 1)
    usable, features = mosaic.means(usable_pixels(mosaic, free)) > 0.5, np.float16(cell_features(mosaic))
    return Lesson(
        replace(mosaic, view=replace(view, points=None, depth=None), height=None), features, usable, shares
    )


def fitted(rows, widths, epochs):
    """A network for rows of features, target and weight."""
    torch.manual_seed(0)
    features, targets, weights = (
        torch.from_numpy(np.concatenate(column, dtype=np.float32)) for column in zip(*rows, strict=True)
    )
    mean, scale = features.mean(0), features.std(0) + 0.01
    features, weights = features.sub_(mean).div_(scale), weights / weights.mean()
    sizes = [features.shape[1], *widths, 1]
    layers = [torch.nn.Linear(*pair) for pair in pairwise(sizes)]
    network = torch.nn.Sequential(*(step for layer in layers for step in (torch.nn.ReLU(), layer)))[1:]
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(features)).split(512)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.006, total_steps=len(batches))
    noise = 0.2 * torch.randn(8192, sizes[0])
    for step, batch in enumerate(batches):
        # Noise keeps it from leaning on details that only the simulated camera has.
        odds = network(features[batch] + noise[step * 509 % 7680 :][: len(batch)])[:, 0]
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(odds, targets[batch], weights[batch]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        layers[0].weight /= scale
        layers[0].bias -= layers[0].weight @ mean
        return Network([torch.vstack([layer.weight.T, layer.bias]).numpy() for layer in layers])


def cell_rows(one, rng):
    """Every cell on or beside a thing, and a sample of the bare table."""
    share = 1 - one.shares[:, 0] / one.mosaic.counts
    near = share > 0
    for _ in range(2):
        near[one.mosaic.ends[near[one.mosaic.ends].any(axis=1)]] = True
    chance = np.where(near, np.where(one.mosaic.points[:, 2] > 0.04, 0.25, 1.0), 0.15)
    kept = one.usable & (rng.random(len(share)) < chance)
    return one.features[kept], share[kept], 1 / chance[kept] ** 0.5


def merging_rows(one, is_object, same, rng):
    """The pairs that `same` meets as it merges, and the patches that it leaves. At first the truth merges."""
    rows, certainty = [], is_object(one.features)
    chosen = one.usable & (certainty > 0.5)

    def shares(patches):
        return np.column_stack(
            [np.bincount(patches.owners[chosen], column) for column in one.shares[chosen].T]
        )

    def judge(patches, borders):
        ends, features = patches.ends[borders], pair_features(patches, borders)
        first, second = shares(patches).argmax(axis=1)[ends].T
        size = patches.sums[ends, AREA].min(axis=1) / LARGE
        kept = (rng.random(len(ends)) < size**1.5 + 0.01) & (first + second > 0)
        rows.append((np.float16(features[kept]), (first == second)[kept], size[kept].clip(1, 6) ** 0.5))
        return same(features) if same else (first == second) * rng.uniform(0.8, 1, len(ends))

    patches = merged(Patches.of(one.mosaic, chosen, certainty, one.features[STRANGENESS]), judge)
    left = shares(patches)
    thing = left.argmax(axis=1)
    whole = (thing > 0) & (left.argmax(axis=0)[thing] == np.arange(len(left)))
    features = patch_features(patches, judge(patches, np.arange(len(patches.ends))))
    return rows, (features, whole, np.ones(len(whole)))


def train(lessons):
    rng = np.random.default_rng(0)
    is_object = fitted([cell_rows(one, rng) for one in lessons], (64, 32), 10)
    same, pairs = None, []
    # Each network's own mistakes make the pairs that the next one learns from.
    for some, epochs in ((lessons[::11], 6), (lessons[::5], 8), (lessons, 16)):
        met, left = zip(*(merging_rows(one, is_object, same, rng) for one in some), strict=True)
        pairs += [row for rows in met for row in rows]
        same = fitted(pairs, (112, 48), epochs)
    return {"object": is_object, "same": same, "whole": fitted(left, (24,), 60)}


def save(networks):
    layers = {
        name: [np.float64(layer).round(3).tolist() for layer in one.layers] for name, one in networks.items()
    }
    write_atomically(WEIGHTS, json.dumps({"version": 1, **layers}, separators=(",", ":")) + "\n")


def training_seeds(frames):
    """Few borders lie between a thing and its load, so the scenes that have them come twice as often."""
    for_loads = [FAMILIES.index(name) for name in ("stacked", "nested")]
    rounds = ((seed, *divmod(seed, len(FAMILIES))) for seed in count(FIRST_SEED))
    return islice((seed for seed, turn, family in rounds if turn % 2 or family in for_loads), frames)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1100)
    seeds = training_seeds(max(parser.parse_args().frames, 1))
    torch.set_num_threads(1)
    save(train([lesson(shot(seed), 2 if seed % 5 == 0 else 1) for seed in seeds]))


if __name__ == "__main__":
    main()
