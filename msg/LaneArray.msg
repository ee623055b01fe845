# The lane lines of one image. A frame that was dropped, malformed or failed gives no message at all.

std_msgs/Header header  # the image's own
uint32 width            # pixels, of the image
uint32 height           # pixels, of the image
Lane[] lanes            # left to right; empty: looked, and found none
