# All that a controller or a warning needs of one image, in the vehicle frame: x forward, y left, z up (REP 103).
# It is sent for every image that is processed, also where there is no calibration.

uint8 STATE_WITHHELD=0    # there is no ego lane to act on, and every number of it below is NaN
uint8 STATE_BOTH_SIDES=1  # a line or an edge is seen on each side
uint8 STATE_ONE_SIDE=2    # one side is seen, and the width is remembered or stated
uint8 STATE_CARRIED=3     # neither side is seen, and the lane is carried on from earlier frames

int8 SIDE_LEFT=-1  # to the vehicle's left
int8 SIDE_NONE=0   # to neither side
int8 SIDE_RIGHT=1  # to the vehicle's right

std_msgs/Header header  # the image's stamp, and the vehicle frame
uint8 state             # one of the STATE constants
string reason           # for people: why the state is not STATE_BOTH_SIDES

# The ego lane at the vehicle frame's origin. Each _std is the standard deviation of the value before it.
float32 offset_m                   # metres from the vehicle to the lane's centre; positive: the centre is to the left
float32 offset_std_m               # metres
float32 heading_rad                # radians from the vehicle's x axis to the lane; positive: it points to the left
float32 heading_std_rad            # radians
float32 curvature_per_m            # 1 / metres of radius; positive: it bends to the left
float32 curvature_std_per_m        # 1 / metres
float32 width_m                    # metres between the centres of its two sides
float32 width_std_m                # metres
float32 near_m                     # metres: the x from which the lane is measured
float32 far_m                      # metres: the x up to which the lane is measured
float32 lateral_speed_m_per_s      # metres per second of the vehicle across the lane; positive: to the left
float32 lateral_speed_std_m_per_s  # metres per second
float32 time_to_crossing_s         # seconds until a front wheel reaches a line; 0: it is there; infinite: not approaching
int8 departure                     # the SIDE on which a front wheel is at a line, or clearly will be within departure_warning_s
int8 lane_change                   # the SIDE to which the vehicle's centre has crossed a line, in that one frame

ControlLine[] lines  # left to right
int8 left_line       # the index in lines of the ego lane's left side; -1: not seen, or the lane is withheld
int8 right_line      # the index in lines of its right side; -1 likewise
