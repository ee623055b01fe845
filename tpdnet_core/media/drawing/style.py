"""What the colours and the words of an overlay mean."""

from tpdnet_core.lane import Lane, LaneColour, LaneType
from tpdnet_core.media.drawing.pen import WHITE, Colour
from tpdnet_core.road.result import EgoState, GroundLane, Road, Side

YELLOW, EDGE, LABEL = (0, 225, 255), (30, 120, 255), (230, 40, 230)
SURE, UNSURE, ALARM, WITHHELD = (90, 220, 60), (0, 190, 255), (70, 70, 255), (190, 190, 190)
TRACKS: tuple[Colour, ...] = (
    (255, 190, 60),
    (255, 255, 110),
    (255, 140, 150),
    (255, 170, 215),
    (255, 215, 160),
)
"""For paint of unknown colour. None of them can be taken for white, yellow or an edge."""
INTERVAL_90 = 1.645
"""In standard deviations, to either side."""
STATES = {
    EgoState.BOTH_SIDES: "both sides",
    EgoState.ONE_SIDE: "one side",
    EgoState.CARRIED: "carried",
    EgoState.WITHHELD: "withheld",
}


def line_colour(lane: Lane | GroundLane, order: int) -> Colour:
    """The paint's. Where that is unknown, a tracked line keeps a colour, and others go by `order`."""
    if lane.type == LaneType.EDGE:
        return EDGE
    by_track = TRACKS[(lane.track_id or order) % len(TRACKS)]
    return {LaneColour.WHITE: WHITE, LaneColour.YELLOW: YELLOW}.get(lane.colour, by_track)


def state_of(road: Road) -> tuple[str, Colour]:
    """The ego lane's state in a word or two, and its colour."""
    if road.ego is None:
        return STATES[road.state], WITHHELD
    if road.ego.departure != Side.NONE:
        return f"leaving {road.ego.departure.name.lower()}", ALARM
    return STATES[road.state], SURE if road.state == EgoState.BOTH_SIDES else UNSURE
