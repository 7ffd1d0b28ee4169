# Minutes on a CPU.
model:
  width: 128
  inner: 256
  kernel: 3
  decoder_attention: false
  decoder_dropout: 0
  predictor_width: 128
head:
  project: 16
  linear_path: true
train:
  minutes: 5
  batch_frames: 2560
  rate: 4e-3
  warmup: 30
  validations: 5
  checkpoint_seconds: 20
vocoder:
  adapt: 0  # a CPU has no time for the discriminators, and without them it sounds worse
  batch_frames: 768
  discriminator: 20
