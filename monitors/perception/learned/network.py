"""Small fully connected networks. `benchmarks/clutter_training.py` makes their weights."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from caprig.robot.geometry.transforms import Array

WEIGHTS = Path(__file__).with_name("weights.json")


@dataclass(frozen=True, eq=False)
class Network:
    layers: list[Array]
    """Each is (inputs + 1, outputs), with its biases last."""

    def __call__(self, features: Array) -> Array:
        """For each row, a probability."""
        values = features.astype(np.float32)
        for layer in self.layers[:-1]:
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        odds = values @ self.layers[-1][:-1, 0] + self.layers[-1][-1, 0]
        probability: Array = 0.5 + 0.5 * np.tanh(odds.astype(float) / 2)
        return probability


@cache
def trained(name: str) -> Network:
    return Network([np.array(layer, np.float32) for layer in json.loads(WEIGHTS.read_text())[name]])
