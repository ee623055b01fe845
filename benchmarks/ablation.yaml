# The paper's ablation at a size that one CPU core trains in two minutes a run. It goes on top of `small`.
model: {input_width: 320, input_height: 128, kept_candidates: 32, detailed: false}
crop: {find_road: false, top_share: 0.2222}
decode: {confidence: 0.4, nms_gap_px: 25, max_lanes: 5}
loss: {iou_confidence: false, line_type: 0}
augment: {horizon_share: null, zoom: [0.95, 1.1], shift_share: 0.04, shear: 0.15, bend: 0.06, bonnet: 0, degrade: 0}
train: {steps: 250, learning_rate: 0.002, warmup_share: 0.05, validations: 1}
