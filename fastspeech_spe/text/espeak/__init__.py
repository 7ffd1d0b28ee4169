"""Other languages, through espeak-ng."""
