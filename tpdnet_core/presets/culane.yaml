crop: {find_road: false, top_share: 0.4576}  # 270 of 590 rows
decode: {nms_gap_px: 50, max_lanes: 4}
