# A point in an image. (0, 0) is the centre of the top left pixel.

float32 x  # pixels, to the right
float32 y  # pixels, downward
