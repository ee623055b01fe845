# How consistent the detections of one image are, before tracking, on a grid of 72 rows.
# For rates over many frames, add up the counts and then divide.

std_msgs/Header header  # the image's own

float32 loa     # lane ordering accuracy, 0 to 1: ordered_pairs / pairs; NaN without a pair
float32 lcr     # lane crossing rate, 0 to 1: crossing_pairs / pairs; NaN without a pair
float32 se_px2  # smoothness error, in squared pixels of an 800-wide image; NaN where se_lanes is 0

uint32 lanes           # count of detected lines
uint32 pairs           # count of adjacent lines that share at least two rows
uint32 ordered_pairs   # count of pairs that keep their order on every shared row
uint32 crossing_pairs  # count of pairs whose order changes, as it may along the stem of a fork
uint32 se_lanes        # count of lines that span three rows or more; se_px2 is their mean

bool crossing  # true: two lines clearly pass through each other; a fork or merge does not count
