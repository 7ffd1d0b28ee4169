"""Which frames each token takes: our forced aligner, and TextGrids."""
