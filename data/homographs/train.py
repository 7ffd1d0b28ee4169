"""Train the homograph model, in about six minutes on one core.

    python data/homographs/train.py WIKIPEDIA TAGGED   # TAGGED is what tag.py wrote

A tenth of the Wikipedia sentences and all of `test.txt` are left for `benchmarks/homographs.py`.
`--cross-validate` scores the present settings on the rest, and is how they were chosen.
"""

import argparse
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from labelled import READINGS, Labelled, from_list, from_wikipedia, sentence_tokens
from safetensors.numpy import save
from tagger import EMBEDDING, HIDDEN, read_tagged, train_tagger

from fastspeech_spe.files import bundled, write_bytes
from fastspeech_spe.text.english import homograph_model as net
from fastspeech_spe.text.english.homographs import CLASSES, Reading, readings

FOLDS = 5
ITERATIONS = 60
MOST_READINGS = 3


@dataclass(frozen=True)
class Settings:
    """Each weight's prior standard deviation, and what an everyday sentence counts for."""

    shared: float = 0.05
    hidden: float = 0.07
    topic: float = 0.2
    beside: float = 0.1
    bias: float = 1.0
    neighbours: float = 1.0
    lexical: float = 3.0  # a factor, where parts of speech cannot tell the readings apart
    everyday: float = 5.0


def write(path: Path, arrays: dict[str, np.ndarray], words: list[str], trained: list[str]) -> None:
    header = {
        "version": str(net.VERSION),
        "words": "\n".join(words),
        "readings": "\n".join(trained),
    }
    write_bytes(path, save(arrays, header))


def tabulate(model: net.HomographModel, labelled: list[Labelled], everyday: int) -> dict:
    """What `HomographModel.choose` sees, a row an example. The last `everyday` are ours."""
    rows, ids = [], {reading: index for index, reading in enumerate(READINGS)}
    for number, (text, start, reading) in enumerate(labelled):
        own = readings()[word := reading.name.partition("/")[0]]
        padded = (own * MOST_READINGS)[:MOST_READINGS]
        for tokens, starts in sentence_tokens(text):
            if start in starts and tokens[starts.index(start)].lower() == word:
                classes, features, neighbours = model.evidence(tokens, starts.index(start))
                rows.append(
                    {
                        "features": features,
                        "chance": np.float32([classes @ net.class_mask(r) for r in padded]),
                        "class": [CLASSES.index(r.classes[0]) for r in padded],
                        "reading": [ids[r] for r in padded],
                        "slots": [net.slots(r, neighbours) for r in padded],
                        "padding": np.arange(MOST_READINGS) >= len(own),
                        "first": np.arange(MOST_READINGS) == 0,
                        "target": own.index(reading),
                        "everyday": number >= len(labelled) - everyday,
                        "fold": zlib.crc32(text.encode()) // 10 % FOLDS,
                    }
                )
    return {key: torch.from_numpy(np.array([row[key] for row in rows])) for key in rows[0]}


def scores(weights: dict[str, torch.Tensor], rows: dict) -> torch.Tensor:
    """(examples, MOST_READINGS). A word's first reading needs no weights of its own."""
    features = rows["features"]
    total = weights["trust"] * (rows["chance"] + 1e-4).log()
    total = total + (features @ weights["shared"]).gather(1, rows["class"])
    example, column = (~rows["first"] & ~rows["padding"]).nonzero().T
    own = weights["own"].index_select(0, rows["reading"][example, column])
    near = weights["neighbours"].take(rows["slots"][example, column]).sum(1)
    own = (own[:, :-1] * features[example]).sum(1) + own[:, -1] + near
    return total.index_put((example, column), own, accumulate=True).masked_fill(
        rows["padding"], -1e4
    )


def is_lexical(reading: Reading) -> bool:
    first, *others = readings()[reading.name.partition("/")[0]]
    return any(set(first.classes) & set(other.classes) for other in others)


def fit(rows: dict, settings: Settings) -> dict[str, torch.Tensor]:
    """Logistic regression, with a Gaussian prior."""

    own = [settings.hidden] * HIDDEN + [settings.topic] * EMBEDDING
    own += [settings.beside] * 2 * EMBEDDING + [settings.bias]
    boosts = [[settings.lexical if is_lexical(reading) else 1.0] for reading in READINGS]
    spreads = {
        "trust": torch.tensor([0.1]),
        "shared": settings.shared
        * (torch.arange(len(own) - 1) < HIDDEN)[:, None].repeat(1, len(CLASSES)),
        "own": torch.tensor(own) * torch.tensor(boosts),
        "neighbours": torch.full([net.NEIGHBOUR_SLOTS], settings.neighbours),
    }
    free = {name: torch.zeros(spreads[name].shape, requires_grad=True) for name in spreads}
    counts = torch.where(rows["everyday"], settings.everyday, 1.0)
    optimizer = torch.optim.LBFGS(
        free.values(), max_iter=ITERATIONS, history_size=8, line_search_fn="strong_wolfe"
    )

    def weights() -> dict[str, torch.Tensor]:
        return {name: free[name] * spreads[name] + (name == "trust") for name in free}

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        each = torch.nn.functional.cross_entropy(
            scores(weights(), rows), rows["target"], reduction="none"
        )
        total = each @ counts + sum(weight.square().sum() for weight in free.values()) / 2
        total.backward()
        return total

    optimizer.step(loss)
    return {name: weight.detach() for name, weight in weights().items()}


def cross_validate(rows: dict, settings: Settings) -> torch.Tensor:
    """Whether each example is right when its fold is left out."""
    right = torch.zeros(len(rows["fold"]), dtype=torch.bool)
    for fold in range(FOLDS):
        out = rows["fold"] == fold
        inside, outside = ({key: v[kept] for key, v in rows.items()} for kept in (~out, out))
        right[out] = scores(fit(inside, settings), outside).argmax(1) == outside["target"]
    ours, theirs = (right[rows["everyday"] == flag].float().mean() for flag in (True, False))
    print(f"{settings}: Wikipedia {theirs:.2%}, everyday {ours:.2%}", flush=True)
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wikipedia", type=Path)
    parser.add_argument("tagged", type=Path)
    parser.add_argument("--out", type=Path, default=bundled(net.WEIGHTS))
    parser.add_argument("--epochs", type=int, default=5, help="0 keeps the tagger that --out has")
    parser.add_argument("--cross-validate", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    theirs, ours = from_wikipedia(args.wikipedia, held_out=False), from_list("everyday.txt")
    if args.epochs:
        tagged = read_tagged(args.tagged, {(text, start) for text, start, _ in theirs})
        write(args.out, *train_tagger(args.tagged, tagged, args.epochs), [])
    model = net.HomographModel(args.out)
    rows = tabulate(model, theirs + ours, len(ours))
    if args.cross_validate:
        cross_validate(rows, Settings())
    weights = fit(rows, Settings())
    trained = rows["reading"][~rows["first"] & ~rows["padding"]].unique()
    weights["own"] = weights["own"][trained]
    arrays = model.weights | {name: weight.numpy() for name, weight in weights.items()}
    arrays = {name: a if name == "words" else a.astype(np.float16) for name, a in arrays.items()}
    write(args.out, arrays, list(model.vocabulary), [READINGS[row].name for row in trained])


if __name__ == "__main__":
    main()
