"""The IPA phones that all languages share. No text library is needed here."""

from fastspeech_spe.phones.features import LETTERS, features, nearest
from fastspeech_spe.phones.ipa import ARPABET, Phone, split_phones, to_ipa

__all__ = ["ARPABET", "LETTERS", "Phone", "features", "nearest", "split_phones", "to_ipa"]
