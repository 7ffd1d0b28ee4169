"""Keep librosa's mel filter banks, so that no command has to import it.

python data/make_filter_banks.py
"""

import numpy as np

from fastspeech_spe.audio.mel import KEPT_BANKS, bank_name, make_filter_bank
from fastspeech_spe.config import MEL
from fastspeech_spe.files import bundled, whole_file

SIZES = [(MEL.bands, MEL.n_fft), (32, 512)]  # the mel's, and the aligner's

if __name__ == "__main__":
    with whole_file(bundled(KEPT_BANKS)) as part, part.open("wb") as file:
        np.savez_compressed(file, **{bank_name(*size): make_filter_bank(*size) for size in SIZES})
