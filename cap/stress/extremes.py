"""Choosing, from many layouts, those with the most extremes that have not been tried yet.

A rare failure nearly always needs one quantity at the very end of its range, or two near their ends at once.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.stats import rankdata

from caprig.cap.stress.features import Feature

_TAILS, _PAIR_TAILS = (0.003, 0.01, 0.03), (0.08, 0.2)
"""Shares of the layouts that count as the end of a range: for one quantity, and for each of a pair."""
_BYSTANDER = 0.1
"""The weight of an object that the program has never moved or named."""
_TRIED = 0.15
"""What is left of an extreme's weight after it has passed once."""
_MOST_FEATURES = 300


class Extremes:
    def __init__(self, layouts: Sequence[Mapping[Feature, float]]) -> None:
        names = list(dict.fromkeys(name for layout in layouts for name in layout))[:_MOST_FEATURES]
        values = np.array([[layout.get(name, np.nan) for name in names] for layout in layouts])
        values = np.where(np.isnan(values), np.nanmedian(values, axis=0), values).round(9)
        _, distinct = np.unique(rankdata(values, axis=0), axis=1, return_index=True)
        kept = [column for column in sorted(distinct) if np.ptp(values[:, column]) > 0]
        self._names, values = [names[column] for column in kept], values[:, kept]
        shares = np.hstack([rankdata(values, axis=0), rankdata(-values, axis=0)]) / len(values)
        self._singles = [(shares <= tail).astype(np.float32) for tail in _TAILS]
        self._pairs = [(shares <= tail).astype(np.float32) for tail in _PAIR_TAILS]
        ends = shares.shape[1]
        self._single_weights = np.ones((len(_TAILS), ends), np.float32)
        self._pair_weights = np.tile(1 - np.eye(ends, dtype=np.float32), (len(_PAIR_TAILS), 1, 1))
        self._chosen = np.zeros(len(layouts), bool)

    def choose(self, involved: Collection[str]) -> int:
        """The index of the next layout to try. `involved` are the objects that the program deals with."""
        own = [_relevance(objects, involved) for objects, _ in self._names]
        relevance = np.array(own * 2, np.float32)
        scores = np.zeros(len(self._chosen))
        for ends, weights in zip(self._singles, self._single_weights, strict=True):
            scores += ends @ (weights * relevance)
        for ends, weights in zip(self._pairs, self._pair_weights, strict=True):
            both = ((ends * relevance) @ weights * ends) @ relevance
            scores += both / max(relevance.sum(), 1.0)
        index = int(np.argmax(np.where(self._chosen, -1.0, scores)))
        self._chosen[index] = True
        for ends, weights in zip(self._singles, self._single_weights, strict=True):
            weights *= 1 - (1 - _TRIED) * ends[index]
        for ends, weights in zip(self._pairs, self._pair_weights, strict=True):
            weights *= 1 - (1 - _TRIED) * np.outer(ends[index], ends[index])
        return index


def _relevance(objects: tuple[str, ...], involved: Collection[str]) -> float:
    if not objects:
        return 3 * _BYSTANDER
    return float(np.prod([1.0 if name in involved else _BYSTANDER for name in objects]))
