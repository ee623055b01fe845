# One lane line or road edge on the ground, in the vehicle frame. It runs along
# y = cubic[0] + cubic[1] * x + cubic[2] * x^2 + cubic[3] * x^3, from x = 0 to far_m.

float32[4] cubic      # metres, 1, 1 / metres and 1 / square metres
float32 offset_std_m  # metres: the standard deviation across the line at x = 0; NaN where near_m is
float32 near_m        # metres: the x from which it is seen; NaN: it is predicted, or wholly hidden
float32 near_std_m    # metres: the standard deviation across the line there
float32 far_m         # metres: the x up to which it is seen; NaN where near_m is
float32 far_std_m     # metres: the standard deviation across the line there
float32 age_s         # seconds for which it has been tracked
float32 confidence    # 0 to 1
uint32 track_id       # the same from frame to frame, from 1; 0: not tracked
int8 position         # -1: the nearest line to the left, +1: to the right, and so on outward; 0: an edge
uint8 type            # one of Lane's TYPE constants
uint8 colour          # one of DetailedLane's COLOUR constants
uint8 stripes         # one of DetailedLane's STRIPES constants
bool predicted        # true: not seen in this frame, and the tracker bridges the gap
