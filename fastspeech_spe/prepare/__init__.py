"""Recordings to a prepared corpus. Audio and text libraries load only when there is work to do."""

from fastspeech_spe.prepare.opening import advise_init, align, check_trainable, open_corpus, prepare

__all__ = ["advise_init", "align", "check_trainable", "open_corpus", "prepare"]
