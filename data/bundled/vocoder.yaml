preset: base
train:
  steps: 24000
  validations: 2
  checkpoint_seconds: 600
  weight_decay: 0.1
vocoder:
  discriminator: 128
  batch_frames: 2304
  rate: 1.5e-3
