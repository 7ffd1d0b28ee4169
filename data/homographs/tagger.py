"""The model's first half: a tagger that learns spaCy's parts of speech."""

import json
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import torch
from labelled import sentence_tokens
from torch import nn

from fastspeech_spe.text.english import homograph_model as net
from fastspeech_spe.text.english.homographs import CLASSES, readings

WORDS, ENDINGS = 13_000, 400
EMBEDDING, WIDTH, HIDDEN = 48, 96, 128
BATCH_TOKENS = 1200
IGNORED = -100
TAG_CLASSES = {
    "NNP": "M",
    "NN": "N",
    "JJ": "A",
    "RB": "A",
    "VBD": "P",
    "VBN": "P",
    "VBG": "G",
    "VB": "V",
}

Tagged = list[tuple[list[str], list[str]]]  # tokens, and their tags or ""


def read_tagged(folder: Path, labelled: set[tuple[str, int]]) -> Tagged:
    """The `labelled` places get no tag, so that the second half meets them as new."""
    found = []
    with (folder / "tagged.jsonl").open() as file:
        for text, tags in map(json.loads, file):
            tag_at = {start: tag for start, tag in tags if (text, start) not in labelled}
            for tokens, starts in sentence_tokens(text):
                found.append((tokens, [tag_at.get(start, "") for start in starts]))
    return found


def make_vocabulary(tagged: Tagged) -> list[str]:
    counts = Counter(token.lower() for tokens, _ in tagged for token in tokens)
    words = dict.fromkeys(
        [net.EDGE, net.UNKNOWN, *(w for w, _ in counts.most_common(WORDS)), *readings()]
    )
    endings = Counter(f"-{word[-n:]}" for word in counts if word not in words for n in (2, 3))
    return [*words, *(ending for ending, _ in endings.most_common(ENDINGS))]


def first_embeddings(folder: Path, words: list[str]) -> torch.Tensor:
    """The main axes of spaCy's word vectors, which know of topics and of rare words."""
    stored = np.load(folder / "vectors.npz")
    vectors = stored["vectors"] / np.linalg.norm(stored["vectors"], axis=1, keepdims=True).clip(
        1e-6
    )
    row = {word: index for index, word in enumerate(stored["words"].tolist())}
    table = torch.from_numpy(vectors[[row.get(word, 0) for word in words]])
    table = table - table.mean(0)
    axes, sizes, _ = torch.linalg.svd(table, full_matrices=False)
    table = axes[:, :EMBEDDING] * sizes[:EMBEDDING] ** 0.5
    return 0.5 * table / table.std() * torch.tensor([[word in row] for word in words])


class Tagger(nn.Module):
    def __init__(self, embeddings: torch.Tensor, tags: int) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(embeddings, freeze=False)
        self.case = nn.Embedding.from_pretrained(torch.zeros(2, EMBEDDING), freeze=False)
        self.lstm = nn.LSTM(EMBEDDING, WIDTH, batch_first=True, bidirectional=True)
        self.mix = nn.Linear(2 * WIDTH + EMBEDDING, HIDDEN)
        self.tags = nn.Linear(HIDDEN, tags, bias=False)

    def forward(
        self, rows: torch.Tensor, cases: torch.Tensor, centres: torch.Tensor
    ) -> torch.Tensor:
        """(batch, tokens + 2), with EDGE at both ends, to (batch, tokens, tags)."""
        states = self.lstm(nn.functional.dropout(self.words(rows), 0.1) + self.case(cases))[0]
        centre = (self.words(centres) + self.case(cases))[:, 1:-1]
        sides = [states[:, :-2, :WIDTH], states[:, 2:, WIDTH:], centre]
        return self.tags(self.mix(torch.cat(sides, -1)).relu())

    def arrays(self) -> dict[str, np.ndarray]:
        def both(name: str) -> torch.Tensor:
            """Gates as input, forget, output and new, the first three halved."""
            pair = torch.stack(
                [getattr(self.lstm, f"{name}_l0{side}") for side in ("", "_reverse")]
            )
            i, f, g, o = pair.chunk(4, 1)
            return torch.cat([i / 2, f / 2, o / 2, g], 1)

        scale = self.words.weight.abs().max() / 127
        arrays = {
            "scale": scale[None],
            "case": self.case.weight,
            "input": both("weight_ih").mT,
            "recurrent": both("weight_hh").mT,
            "bias": both("bias_ih") + both("bias_hh"),
            "mix": self.mix.weight.T,
            "mixed": self.mix.bias,
            "tags": self.tags.weight.T,
        }
        arrays = {name: array.half() for name, array in arrays.items()}
        arrays["words"] = (self.words.weight / scale).round().to(torch.int8)
        return {name: array.detach().contiguous().numpy() for name, array in arrays.items()}


def train_tagger(
    folder: Path, tagged: Tagged, epochs: int
) -> tuple[dict[str, np.ndarray], list[str]]:
    words, tags = make_vocabulary(tagged), sorted({t for _, own in tagged for t in own if t})
    vocabulary = {word: row for row, word in enumerate(words)}
    endings = {word: row for word, row in vocabulary.items() if word.startswith("-")}
    tag_ids, by_length = {tag: index for index, tag in enumerate(tags)}, defaultdict(list)
    for tokens, own in tagged:
        by_length[len(tokens)].append(
            [
                (
                    net.row_of(token, vocabulary),
                    net.row_of(token, endings),
                    net.is_capitalized(token),
                    tag_ids.get(tag, IGNORED),
                    token.lower() in readings(),
                )
                for token, tag in zip([net.EDGE, *tokens, net.EDGE], ["", *own, ""], strict=True)
            ]
        )
    groups = [torch.from_numpy(np.array(group)) for group in by_length.values() if len(group) > 15]

    def batches() -> list[torch.Tensor]:
        shuffled = (group[torch.randperm(len(group))] for group in groups)
        found = [b for g in shuffled for b in g.tensor_split(-(-g[..., 0].numel() // BATCH_TOKENS))]
        return [found[index] for index in torch.randperm(len(found))]

    tagger = Tagger(first_embeddings(folder, words), len(tags))
    optimizer = torch.optim.AdamW(tagger.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 8e-3, epochs * len(batches()), pct_start=0.05, anneal_strategy="linear"
    )
    for epoch in range(epochs):
        right = seen = 0
        for batch in batches():
            rows, ending, cases, target, homograph = batch.unbind(-1)
            chance = torch.rand(rows.shape)
            # Words go unknown and sentences lose their capitals, so that context must do the work.
            rare = torch.where((chance < 0.04) & (rows >= net.FREQUENT), ending, rows)
            centres = torch.where((chance < 0.15) & (rows >= net.FREQUENT), ending, rows)
            logits = tagger(rare, cases * (torch.rand(len(rows), 1) > 0.05), centres)
            target, homograph = target[:, 1:-1], homograph[:, 1:-1]
            losses = nn.functional.cross_entropy(
                logits.flatten(0, 1), target.flatten(), reduction="none"
            )
            ((losses * (1 + 2 * homograph.flatten())).sum() / BATCH_TOKENS).backward()
            nn.utils.clip_grad_norm_(tagger.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            right += int((logits.argmax(-1) == target).sum())
            seen += int((target != IGNORED).sum())
        print(
            f"epoch {epoch + 1}: {right / seen:.1%} of tags, {time.process_time():.0f} s",
            flush=True,
        )
    named = [
        next((c for start, c in TAG_CLASSES.items() if t.startswith(start)), "O") for t in tags
    ]
    classes = np.array([[own == name for name in CLASSES] for own in named], np.float16)
    return tagger.arrays() | {"classes": classes}, words
