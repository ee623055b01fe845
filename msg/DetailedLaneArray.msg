# The lane lines of one image, in detail. It needs no calibration.

std_msgs/Header header  # the image's own
uint32 width            # pixels, of the image
uint32 height           # pixels, of the image
DetailedLane[] lanes    # left to right; empty: looked, and found none
