"""Trains the routers on stored likelihoods (section 4.3). It makes no model call.

The number of human examples is ceil(λk), which has no gradient. So the loss is the marginal
likelihood under a bell over that number, whose likeliest value is ceil(λk).
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from math import inf, sqrt
from typing import Any

import torch
from torch import Tensor, nn

from booststep_harness.dpmn.routers import Questions, Routers
from booststep_harness.dpmn.support import LEAST_MIX, MOST_MIX, possible_human_places

SEED = 42
SETS = 5
BATCH = 32
LEARNING_RATE = 2e-4
WEIGHT_DECAY = 0.01
VALIDATION_SHARE = 0.2
MOST_STEPS = 5_000
# Training stops when neither has brought a better validation loss.
PATIENCE_IN_EPOCHS, PATIENCE_IN_STEPS = 3, 200

_BELL_WIDTH = 1 / 8  # One example in eight.
_FIXED_MIXES = 81


def log_shares(mixes: Tensor, k: int) -> Tensor:
    counts = torch.tensor(possible_human_places(k))
    distances = (counts - (mixes[:, None] * k + 0.5)) / (_BELL_WIDTH * k)
    return (-(distances**2) / 2).log_softmax(1)


def losses(mixes: Tensor, likelihoods: Tensor, k: int) -> Tensor:
    """`likelihoods` holds log p(y | x) for each question and each possible number."""
    return -(log_shares(mixes, k) + likelihoods).logsumexp(1)


def train(questions: Questions, likelihoods: Tensor, k: int) -> tuple[Routers, dict[str, Any]]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(SEED)
        order = torch.randperm(len(likelihoods))
        held = round(len(order) * VALIDATION_SHARE)
        validation, training = order[:held], order[held:]
        routers = Routers(questions.vectors.shape[1])
        routers.similarity.threshold = questions[training].most_similar_human.median()

        def validate(name: str) -> Tensor:
            return losses(routers.mixes(name, questions[validation]), likelihoods[validation], k)

        epochs = {
            name: _fit(
                routers.get_submodule(name),
                questions,
                likelihoods,
                k,
                training,
                partial(validate, name),
            )
            for name in ("mlp", "attention")
        }
    mixes = torch.linspace(LEAST_MIX, MOST_MIX, _FIXED_MIXES)
    fixed = min(mixes[:, None], key=lambda mix: float(losses(mix, likelihoods[training], k).mean()))
    fixed_losses = losses(fixed, likelihoods[validation], k)
    gains = fixed_losses - validate("mlp")
    return routers, {
        "training_questions": len(training),
        "validation_questions": len(validation),
        "best_epoch": epochs,
        "best_fixed_mix": round(float(fixed), 2),
        "validation_loss": {
            "best_fixed": float(fixed_losses.mean()),
            **{name: float(validate(name).mean()) for name, _ in routers.named_children()},
        },
        "gain_over_fixed": float(gains.mean()),
        "gain_stderr": float(gains.std()) / sqrt(len(gains)),
    }


def _fit(
    router: nn.Module,
    questions: Questions,
    likelihoods: Tensor,
    k: int,
    training: Tensor,
    validate: Callable[[], Tensor],
) -> int:
    """Leaves the router as it was after its best epoch, and gives that epoch."""
    optimizer = torch.optim.AdamW(router.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    steps = len(training.split(BATCH))
    patience = max(PATIENCE_IN_EPOCHS, PATIENCE_IN_STEPS // steps)
    best_loss, best_epoch, best_state = inf, 0, {}
    for epoch in range(1, max(1, MOST_STEPS // steps) + 1):
        for batch in training[torch.randperm(len(training))].split(BATCH):
            optimizer.zero_grad()
            # Not clipped here, since a λ past the clip would have no gradient to come back by.
            losses(router(questions[batch]), likelihoods[batch], k).mean().backward()
            optimizer.step()
        if (loss := float(validate().mean())) < best_loss:
            best_loss, best_epoch, best_state = loss, epoch, deepcopy(router.state_dict())
        elif epoch - best_epoch >= patience:
            break
    router.load_state_dict(best_state)
    return best_epoch
