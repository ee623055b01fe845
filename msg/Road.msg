# The lanes of one image on a flat road, in the vehicle frame: x forward, y left, z up (REP 103).
# Without a usable calibration and mounting no message is sent, and /diagnostics says why.

std_msgs/Header header    # the image's stamp, and the vehicle frame
GroundLane[] lanes        # left to right; empty: looked, and found none
EgoLane ego               # check ego.valid before using it
float32 camera_pitch_rad  # radians against the road, as used for this frame; positive: the camera looks down
