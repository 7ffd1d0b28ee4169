preset: base
train:
  steps: 20000
  validations: 2
  checkpoint_seconds: 600
vocoder:
  rate: 1.5e-3
