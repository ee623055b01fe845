# Real time on a CPU, for any camera: it sees the whole frame, and trains on every horizon.
model:
  backbone: mobilenetv4
  input_width: 448
  input_height: 288
  priors: 96
  samples: 32
  lane_taps: 5
  kept_candidates: 40
  offset_knots: 24
  dropout: 0
crop: {horizon_share: 0.3}
decode: {confidence: 0.5, nms_gap_px: 18, nms_across_lane: true}
loss: {classification: 4, line_iou: 6, line_type: 1.5, angle_aware_iou: true, iou_confidence: true}
augment:
  rotation_deg: 5
  zoom: [0.9, 1.4]
  shear: 0.25
  bend: 0.16
  horizon_share: [0.15, 0.74]
  colour: 0.7
  degrade: 0.12
train:
  optimizer: muon
  learning_rate: 0.0015
  backbone_rate_share: 0.4
  warmup_share: 0.02
  weight_decay: 0.03
  average_decay: 0.995
  frozen_stages: 2
