import json

import pytest

from fastspeech_spe.cli import main


@pytest.fixture
def score(capsys, tmp_path, monkeypatch):
    """Run `score` in a new folder; give its JSON, or its error message."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        failed = main(["score", *args, "--json"])
        printed = capsys.readouterr()
        return printed.err if failed else json.loads(printed.out)

    return run
