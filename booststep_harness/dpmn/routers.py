"""Routers: from a question to λ, the share of its examples that are human."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from booststep_harness.dpmn.support import LEAST_MIX, MOST_MIX, Candidates, Pools

HIDDEN = 256
_LEAST_SIMILARITY = -1.0


@dataclass(frozen=True)
class Questions:
    """What routers see of some questions."""

    vectors: Tensor
    neighbours: Tensor  # Positions in the pools.
    similarities: Tensor  # To those. Minus infinity for one that restates the question.
    pools: Pools

    @classmethod
    def of(cls, questions: Iterable[Candidates]) -> "Questions":
        rows = []
        for each in questions:
            nearest = each.neighbours()
            rows.append((each.vector, nearest, each.similarities[nearest]))
        vectors, neighbours, similarities = (
            torch.tensor(np.array(c)) for c in zip(*rows, strict=True)
        )
        return cls(vectors, neighbours, similarities, each.pools)

    def __getitem__(self, rows: Tensor) -> "Questions":
        return Questions(
            self.vectors[rows], self.neighbours[rows], self.similarities[rows], self.pools
        )

    @property
    def most_similar_human(self) -> Tensor:
        return self.similarities[:, 0].clamp(min=_LEAST_SIMILARITY)


class Mlp(nn.Module):
    """Section 4.1."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(features, HIDDEN), nn.LayerNorm(HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1)
        )

    def forward(self, questions: Questions) -> Tensor:
        return torch.sigmoid(self.layers(questions.vectors))[:, 0]


class Attention(nn.Module):
    """Section 7.4: one head, here over the question's nearest examples in each pool."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.query = nn.Linear(features, features)
        self.output = nn.Sequential(
            nn.Linear(features + 1, HIDDEN), nn.LayerNorm(HIDDEN), nn.Linear(HIDDEN, 1)
        )

    def forward(self, questions: Questions) -> Tensor:
        pools, nearest = questions.pools, questions.neighbours
        keys = torch.from_numpy(pools.vectors)[nearest]
        values = torch.cat([keys, torch.from_numpy(pools.is_human)[nearest, None]], dim=2)
        scores = (keys @ self.query(questions.vectors)[..., None])[..., 0]
        weights = (scores + questions.similarities.clamp(min=-1e4)).softmax(1)
        return torch.sigmoid(self.output((weights[:, None] @ values)[:, 0]))[:, 0]


class Similarity(nn.Module):
    """Section 7.4. The paper gives no threshold, so it is the training questions' median."""

    threshold: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("threshold", torch.zeros(()))

    def forward(self, questions: Questions) -> Tensor:
        return torch.sigmoid(questions.most_similar_human - self.threshold)


class Routers(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.mlp = Mlp(features)
        self.attention = Attention(features)
        self.similarity = Similarity()

    @torch.inference_mode()
    def mixes(self, name: str, questions: Questions) -> Tensor:
        mixes: Tensor = self.get_submodule(name)(questions)
        return mixes.double().clamp(LEAST_MIX, MOST_MIX)
