# Applied by `tpdnet train --weights`: a short, gentle run.
train:
  learning_rate: 0.0003
  warmup_share: 0.05
  average_decay: 0.99
  fixed_statistics: true
  rehearsal: 0.375
  start_share: 0.3
  validations: 4
