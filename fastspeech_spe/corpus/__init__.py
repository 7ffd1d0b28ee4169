"""Finding a corpus: its layout, lists and recordings. No audio is decoded here."""
