preset: small
model:
  width: 224
  inner: 448
  heads: 4
  encoder_blocks: 6
  decoder_blocks: 4
  predictor_width: 192
train:
  steps: 14000
  batch_frames: 20000
  rate: 2e-3
  weight_decay: 0.1
  warmup: 200
  validations: 4
  checkpoint_seconds: 600
