"""Rewriting a sequence of symbols by a phonologist's rules, in tensors, so that a graph can."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

NONE = -1


class Rule(NamedTuple):
    """`old` becomes `new`, between `before` and `after`. A context may name classes."""

    old: str
    new: Sequence[str]
    before: str = ""
    after: str = ""


class Rewriter(nn.Module):
    """At each place the first rule that fits is taken, and a symbol that none fits is dropped.

    Contexts are those of the input. A place that lies inside an earlier match gives nothing.
    `ids` numbers the input's symbols, `new_ids` the output's, and `classes` lists their members.
    """

    def __init__(
        self,
        rules: Sequence[Rule],
        ids: Mapping[str, int],
        new_ids: Mapping[str, int],
        classes: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        classes, rules = classes or {}, [*rules, Rule("", "")]
        self.back = max(len(rule.before) for rule in rules)
        self.ahead = max(len(rule.old + rule.after) for rule in rules)
        # A symbol has two features, its id and its class. The last row is for beyond either end.
        features = np.full((max(ids.values()) + 2, 2), NONE, np.float64)
        features[:-1, 0] = range(len(features) - 1)
        for number, members in enumerate(classes.values()):
            features[[ids[symbol] for symbol in members], 1] = number
        kinds = {name: (1, number) for number, name in enumerate(classes)}
        wanted, counts = np.zeros((2, len(rules), self.back + self.ahead, 2))
        written = np.full((len(rules), max(len(rule.new) for rule in rules)), NONE)
        for row, (old, new, before, after) in enumerate(rules):
            for place, symbol in enumerate(before + old + after, self.back - len(before)):
                feature, value = kinds.get(symbol) or (0, ids[symbol])
                wanted[row, place, feature], counts[row, place, feature] = value, 1
            written[row, : len(new)] = [new_ids[symbol] for symbol in new]
        # A window's squared distance from a rule, x² - 2xw + w², is linear in x² and x. In double
        # precision it is exact on any device.
        self.features = torch.tensor(np.hstack([features**2, features]))
        self.weights = torch.tensor(
            np.dstack([counts, -2 * wanted]).reshape(len(rules), -1).T.copy()
        )
        self.offsets = torch.tensor((wanted**2).sum((1, 2)))
        self.lengths, self.written = (
            torch.tensor([len(r.old) for r in rules]),
            torch.tensor(written),
        )

    def forward(self, ids: Tensor) -> Tensor:
        places, reach = torch.arange(ids.shape[0])[:, None], torch.arange(self.ahead)
        padded = F.pad(ids, (self.back, self.ahead), value=len(self.features) - 1)
        windows = F.embedding(padded[places + torch.arange(self.back + self.ahead)], self.features)
        chosen = (windows.flatten(1) @ self.weights + self.offsets).float().argmin(1)
        earlier = F.pad(self.lengths[chosen], (self.ahead, 0))[places + reach]
        is_inside = (earlier + reach > self.ahead).sum(1, keepdim=True) > 0
        written = torch.where(is_inside, NONE, F.embedding(chosen, self.written)).flatten()
        written = written[written != NONE]
        torch._check(written.shape[0] < 2**31)  # the exporter's own bound overflows in a chain
        return written
