# Real time on a CPU, for any camera: it finds the road, and trains on windows of it.
model:
  backbone: mobilenetv4
  input_width: 448
  input_height: 224
  priors: 96
  samples: 32
  lane_taps: 5
  kept_candidates: 40
  offset_knots: 24
  dropout: 0
  detailed: true
crop: {find_road: true}
decode: {confidence: 0.5, nms_gap_px: 28, nms_across_lane: true, std_scale: 1.73}
loss: {classification: 4, line_iou: 6, line_type: 1.5, angle_aware_iou: true, iou_confidence: true}
augment:
  rotation_deg: 5
  zoom: [0.9, 1.4]
  shear: 0.16
  bend: 0.12
  horizon_share: [0.15, 0.74]
  bonnet: 0.25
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
  # Named with --weights, this preset makes a whole run, and not a gentle one.
  fixed_statistics: false
  rehearsal: 0
  start_share: 0
  validations: 10
