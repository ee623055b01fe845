"""The poses from which a camera can measure the road ahead. `--help` shows them, so this imports nothing."""

HEIGHT_RANGE_M = (0.02, 10.0)
ANGLE_RANGES_DEG = {"yaw": (-45, 45), "pitch": (-30, 70), "roll": (-30, 30)}
