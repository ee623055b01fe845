crop: {find_road: false, top_share: 0.2222}  # 160 of 720 rows
decode: {nms_gap_px: 50, max_lanes: 5}
loss: {classification: 6, xytl: 0.5}
