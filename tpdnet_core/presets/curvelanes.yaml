crop:
  find_road: false
  top_share: 0.4444  # 640 of 1440 rows
  top_px_by_height: {660: 180, 720: 368}
decode: {confidence: 0.42, max_lanes: 16}
