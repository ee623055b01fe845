"""Which frame is the n-th of a run. It depends on n and the seed alone, so a run can resume anywhere."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np


@lru_cache(maxsize=64)
def _shuffled(count: int, *seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(count).astype(np.int32)


class Schedule:
    """Mixes sources by weight. Each source shows all its frames before it repeats one."""

    _ROUND = 1000
    """Draws over which the weights hold exactly."""

    def __init__(self, sizes: Sequence[int], weights: Sequence[float], seed: int) -> None:
        self._sizes, self._seed = list(sizes), seed
        quotas = np.maximum(1, np.round(self._ROUND * np.divide(weights, sum(weights)))).astype(int)
        self._quotas = quotas.tolist()
        # Each source's draws are spread evenly over the round.
        draws = [
            ((turn + 0.5) / n, source, turn) for source, n in enumerate(self._quotas) for turn in range(n)
        ]
        self._round = [(source, turn) for _, source, turn in sorted(draws)]

    def __getitem__(self, draw: int) -> tuple[int, int]:
        """The source, and the index in it."""
        rounds, place = divmod(draw, len(self._round))
        source, turn = self._round[place]
        passes, index = divmod(rounds * self._quotas[source] + turn, self._sizes[source])
        return source, int(_shuffled(self._sizes[source], self._seed, source, passes)[index])
