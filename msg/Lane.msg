# One lane line in an image.

uint8 TYPE_UNKNOWN=0  # the paint was not classified
uint8 TYPE_SOLID=1    # an unbroken line
uint8 TYPE_DASHED=2   # dashes, or a row of raised dots
uint8 TYPE_EDGE=3     # no paint: a kerb, barrier or verge that bounds the road; its position is 0

Pixel[] points      # pixels of the source image, nearest first
float32 confidence  # 0 to 1
uint32 track_id     # the same from frame to frame, from 1; 0: not tracked
int8 position       # -1: the ego lane's left line, +1: its right line, and so on outward; 0: not assigned
uint8 type          # one of the TYPE constants
bool predicted      # true: not seen in this frame, and the tracker bridges the gap
