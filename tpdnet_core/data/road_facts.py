"""What a label file may state of a frame besides its lines. The renderer states all of it."""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from tpdnet_core.framing import Framing

_Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]
_Outline = Annotated[list[tuple[_Coordinate, _Coordinate]], Field(min_length=3, max_length=10_000)]


class RoadFacts(BaseModel):
    """In source pixels. None: not stated."""

    model_config = ConfigDict(frozen=True)

    vanishing_point: tuple[_Coordinate, _Coordinate] | None = None
    near_row: _Coordinate | None = None
    """The lowest row that shows road."""
    hidden: Annotated[list[_Outline], Field(max_length=256)] | None = None
    """Outlines of what hides the road: vehicles and the bonnet. One inside another is a hole."""

    @classmethod
    def of(cls, framing: Framing, hidden: NDArray[np.uint8]) -> "RoadFacts":
        """`hidden` is an image, from 0 where the road is in sight to 255."""
        contours = cv2.findContours((hidden > 127).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[
            0
        ]
        outlines = [cv2.approxPolyDP(c, 1.5, True)[:, 0] for c in contours if cv2.contourArea(c) > 30]
        return cls(
            vanishing_point=(round(framing.ahead_px, 1), round(framing.horizon_px, 1)),
            near_row=round(framing.near_px, 1),
            hidden=[outline.tolist() for outline in outlines if len(outline) > 2],
        )
