# One lane line in an image, with all that is known of its paint and of how well it is seen.

uint8 COLOUR_UNKNOWN=0  # no paint, or weights that do not tell
uint8 COLOUR_WHITE=1    # white paint
uint8 COLOUR_YELLOW=2   # yellow paint

uint8 STRIPES_UNKNOWN=0  # no paint, or weights that do not tell
uint8 STRIPES_SINGLE=1   # one stripe
uint8 STRIPES_DOUBLE=2   # two stripes side by side

Lane lane         # as in the LaneArray of the same image
uint8 colour      # one of the COLOUR constants
uint8 stripes     # one of the STRIPES constants
float32[] std_px  # pixels: the standard deviation of each point's x; NaN with weights that do not tell
bool[] seen       # for each point; false: the road there is hidden by the bonnet or a vehicle, or the line is predicted
