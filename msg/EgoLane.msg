# The lane that the vehicle is in, described at the origin of the vehicle frame. Near the vehicle its centre is
# at y = offset_m + x * tan(heading_rad) + curvature_per_m * x * x / 2.

bool valid               # false: there is no ego lane in this frame, and every number below is NaN
bool predicted           # true: one of its lines, or both, is not seen in this frame
float32 offset_m         # metres from the vehicle to the lane's centre; positive: the centre is to the left
float32 heading_rad      # radians from the vehicle's x axis to the lane; positive: it points to the left
float32 curvature_per_m  # 1 / metres of radius; positive: it bends to the left
float32 width_m          # metres between the centres of its two lines
float32 near_m           # metres: the x from which both lines are measured
float32 far_m            # metres: the x up to which both lines are measured, and the numbers above hold
