"""Listing reads no audio, so empty files stand for the recordings."""

from fastspeech_spe.corpus.listing import list_corpus


def make(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def listed(folder, content, name="metadata.csv"):
    return list_corpus(make(folder, {name: content} | {f"wavs/a{i}.wav": "" for i in "123"}))


def texts(listing):
    return {recording.id: recording.text for recording in listing.recordings}


def speakers(listing):
    return {recording.id: recording.speaker for recording in listing.recordings}
