"""Chooses how each frame is fitted: from the last one, or by seeking the shape or the pitch anew."""

import math

import numpy as np

from tpdnet_core.road.belief import ANY_PITCH_RAD, BIAS, Belief
from tpdnet_core.road.shape import Fit, find_shape, fit_shape
from tpdnet_core.road.sightings import Sightings

MAX_PITCH_STD_RAD = math.radians(1.5)
"""With more doubt than this, the pitch is not found."""
_NEWS_S = 0.1
"""A line's errors are alike from frame to frame. Only after this long is a frame news in full."""
_MAX_MISFIT = 6.0
"""A line that fits this many times worse than usual bounds no lane."""
_GUESS_STD = 0.14
_MISFIT_S, _SHAPE_MEMORY_S = 0.5, 0.5


class Follower:
    """Fits one belief to frame after frame."""

    def __init__(self) -> None:
        self.usable: list[int] = []
        """The indices of this frame's lines that are seen, and that run along the road."""
        self.best_stds: list[float] = []
        """Of each line, at its surest point, in camera heights."""
        self.guesses: set[int] = set()
        """The usable lines that are unsure all along, as a line is that the detector sees in a seam."""
        self.followed_s = 0.0
        """Since the shape was last sought anew or lost."""
        self._blind_s, self._misfit_s = math.inf, 0.0

    @property
    def is_lost(self) -> bool:
        """No two lines have fitted for a while, so the pitch itself is in doubt."""
        return self._misfit_s > _MISFIT_S

    def fit(self, belief: Belief, sightings: Sightings | None, step_s: float, has_lane: bool) -> Fit | None:
        """Correct `belief`. While it `has_lane`, its shape is kept across any gap."""
        fit = self._fit(belief, sightings, step_s, has_lane) if sightings else None
        seen = [index for index, line in enumerate(fit.seen.tolist()) if line.count(True) > 3] if fit else []
        self.usable = [index for index in seen if fit and fit.misfits[index] < _MAX_MISFIT]
        if len(seen) > 1 and not self.usable:  # Then it is the belief that is wrong, and not every line.
            belief.loosen()
        self.best_stds = np.minimum.reduce(np.where(fit.seen, fit.std, np.inf), 1).tolist() if fit else []
        self.guesses = {index for index in self.usable if self.best_stds[index] > _GUESS_STD}
        self._blind_s = 0.0 if self.usable else self._blind_s + step_s
        self._misfit_s = self._misfit_s + step_s if len(self.usable) < min(len(seen), 2) else 0.0
        self.followed_s = self.followed_s + step_s if self._blind_s < _SHAPE_MEMORY_S else 0.0
        return fit

    def _fit(self, belief: Belief, sightings: Sightings, step_s: float, has_lane: bool) -> Fit:
        if belief.std(BIAS) > MAX_PITCH_STD_RAD:
            self.followed_s, pitch_rad = 0.0, sightings.parallel_pitch_rad()
            if pitch_rad is not None:
                return find_shape(belief, sightings, pitch_rad)
            belief.forget(BIAS, 0.0, 1e-6)  # One line fits any pitch, and must not seem to have measured it.
            fit = find_shape(belief, sightings, 0.0)
            belief.forget(BIAS, 0.0, ANY_PITCH_RAD)
            return fit
        if self._blind_s > _SHAPE_MEMORY_S and not has_lane:
            return find_shape(belief, sightings, belief.pitch_rad)
        return fit_shape(belief, sightings, min(step_s / _NEWS_S, 1.0))
