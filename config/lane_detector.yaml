# Every parameter of the lane detector, at its default. Copy this file, and pass it as params_file.
# An unknown name or a value out of range stops the node with an error.
# Those marked "live" may be set while the node runs; the others only while it is unconfigured.

/**:  # any node name and namespace
  ros__parameters:
    autostart: true        # false: wait for a lifecycle manager
    weights: ""            # a weights file; empty: the shipped weights
    device: auto           # auto (CUDA if present, else cpu), cpu (OpenVINO), cuda, cuda:N or torch
    threads: 0             # CPU threads for the network; 0: the runtime's choice
    confidence: -1.0       # live. Threshold from 0 to 1; -1: the one stored in the weights
    image_qos: auto        # auto (as the publisher), reliable or best_effort

    # Over time
    tracking: true         # false: each frame stands alone, and lanes have no ids
    smoothing_s: 0.2       # time constant of the smoothing; 0: none
    max_gap_s: 0.5         # how long an unseen line is still given, marked as predicted

    # Metres. They need a CameraInfo, and the camera's mounting or a lane width.
    rectified: false       # true: use CameraInfo's P, not K and D; false: judge by the topic and the CameraInfo
    refine_pitch: true     # find the camera's pitch from the lanes, in every frame
    use_odometry: true     # carry the road along with the vehicle, where odom is published
    lane_width_m: 0.0      # a lane's usual width: it gives the scale where the mounting is unknown; 0: none
    max_lane_width_m: 5.5  # lines further apart are no ego lane
    vehicle_frame: base_link
    ground_z_m: 0.0        # live. z of the road in the vehicle frame: -0.3 for an axle; 0: that of base_footprint, if any

    # Lane departures
    vehicle_width_m: 0.0      # across the wheels; 0: 1.3 times the camera's height, and 1.8 m at most
    front_axle_x_m: 0.0       # ahead of the vehicle frame's origin
    departure_warning_s: 1.2  # flag a departure this long before a wheel reaches a line

    # The mounting, all live. With a height of 0 it comes from TF, and the rest must be 0 too.
    camera_height_m: 0.0   # of the lens above the road
    camera_roll_deg: 0.0   # positive: its right side is lower
    camera_pitch_deg: 0.0  # positive: it looks down
    camera_yaw_deg: 0.0    # positive: it looks to the left
    camera_x_m: 0.0        # ahead of the vehicle frame's origin
    camera_y_m: 0.0        # left of it

    # /diagnostics, all live. Rates and shares are over the last two seconds.
    stale_after_s: 1.0       # error after this long without a result; markers live as long
    min_rate_hz: 5.0         # warn below this rate of results
    max_latency_s: 0.2       # warn above this median time from an image's arrival to its result
    max_stamp_age_s: 1.0     # warn where images are stamped further than this from the clock; 0: never
    max_dropped_share: 0.5   # warn when more frames than this are displaced by newer ones
    max_crossing_share: 0.5  # warn when more frames than this have lines that cross
