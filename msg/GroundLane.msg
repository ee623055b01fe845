# One lane line on the ground. Its other fields are those of the Lane that it was projected from.

geometry_msgs/Point[] points  # metres in the vehicle frame, nearest first
float32 confidence            # 0 to 1
uint32 track_id               # the same from frame to frame, from 1; 0: not tracked
int8 position                 # -1: the ego lane's left line, +1: its right line, and so on outward; 0: not assigned
uint8 type                    # one of Lane's TYPE constants
bool predicted                # true: not seen in this frame, and the tracker bridges the gap
