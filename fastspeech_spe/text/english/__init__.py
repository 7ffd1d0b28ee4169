"""English: our own reading rules, CMUdict, and a model for the words that it lacks."""
