"""The light and the air."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tpdnet_core.synthetic.noise import log_uniform, tinted

Sky = Literal["sunny", "overcast", "rain", "dusk", "night"]
SKIES: dict[Sky, float] = {"sunny": 4.2, "overcast": 2.2, "rain": 0.8, "dusk": 0.8, "night": 2.0}


@dataclass(frozen=True, eq=False)
class Weather:
    """Gains multiply BGR colours; 1 is plain daylight."""

    sky: Sky
    ground_gain: NDArray
    upright_gain: NDArray
    haze_bgr: NDArray
    visibility_m: float
    shadow: float
    """The share of the light that a shadow takes."""
    shadow_per_m: tuple[float, float]
    """How far along s and t the shadow of a point falls, for each metre of its height."""
    headlights: float
    street_light_gain: NDArray
    sheen: float
    """The sky's or the sun's reflection on the road, in grey levels."""
    wet: bool
    smear_m: float
    """How far the vehicle moves during an exposure."""

    @property
    def dark(self) -> bool:
        return self.sky in ("night", "dusk")

    def haze(self, distance_m: NDArray | float) -> NDArray:
        """The share of haze in the colour of something that far away."""
        return np.asarray(distance_m / (distance_m + self.visibility_m))


def random_weather(rng: Generator, sky: Sky, street_lights: bool) -> Weather:
    night = sky == "night"
    level = {
        "sunny": rng.uniform(0.8, 1.6),
        "overcast": rng.uniform(0.6, 1.1),
        "rain": rng.uniform(0.5, 0.9),
        "dusk": rng.uniform(0.3, 0.6),
        "night": rng.uniform(0.05, 0.24),
    }[sky]
    gain = tinted(rng, level, 0.02) * (1 + rng.normal(0, 0.05) * np.array([-1, 0, 1]))
    lamp = np.array([rng.uniform(0.35, 0.6), rng.uniform(0.7, 0.85), 1]) if rng.random() < 0.6 else np.ones(3)
    lamp = lamp * rng.uniform(0.25, 0.75) * (night and street_lights)
    haze = tinted(rng, (1.04, 1, 0.95), 0.02) * (rng.uniform(5, 30) if night else rng.uniform(170, 235))
    if sky == "dusk":
        haze *= (rng.uniform(0.5, 0.8), 0.75, rng.uniform(0.7, 1))
    reach, azimuth = log_uniform(rng, 0.4, 2.2), rng.uniform(0, 2 * np.pi)
    wet = sky == "rain" or (night and rng.random() < 0.2)
    return Weather(
        sky=sky,
        ground_gain=gain,
        upright_gain=gain * rng.uniform(0.5, 1.05) + 0.35 * lamp,
        haze_bgr=haze + 30 * lamp,
        visibility_m=log_uniform(rng, 90, 500) if sky == "rain" else log_uniform(rng, 200, 3000),
        shadow=rng.uniform(0.4, 0.88) if sky == "sunny" else rng.uniform(0.2, 0.5) * bool(lamp.any()),
        shadow_per_m=(reach * np.cos(azimuth), reach * np.sin(azimuth)),
        headlights=rng.uniform(0.35, 1.2) if night else rng.uniform(0, 0.3) * (sky == "dusk"),
        street_light_gain=lamp,
        sheen=0.0 if night else rng.uniform(25, 80) * (wet or rng.random() < 0.2),
        wet=wet,
        smear_m=log_uniform(rng, 0.005, 0.12) / (level + 0.05),
    )
