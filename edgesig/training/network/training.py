"""Trains the network, so that one threshold parts owners from forgers once its usual output is taken off."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from edgesig.errors import EdgesigError
from edgesig.training.network.examples import Example
from edgesig.training.network.model import Network

STEPS = 500
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
ENROLMENTS_A_STEP = 4
PROBES = 6  # of each kind, for each of those
GAIN = 3.0  # from the network's output to a logit
CENTRING = 0.5  # the share of its mean output among the references that the loss takes off


def train(corpora: Sequence[Sequence[Example]], steps: int = STEPS, seed: int = 0) -> Network:
    """The same seed gives the same weights on the same machine. The corpora take turns."""
    if not all(corpora):
        raise EdgesigError("training needs at least two writers with four usable signatures in each folder")
    torch.set_num_threads(1)  # the tensors are small, and threads would make sums depend on their number
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    sample = np.concatenate([part[0] for each in corpora for e in each for part in (e.genuine, e.forged)])
    network = Network(sample.mean(axis=0, dtype=np.float32), sample.std(axis=0, dtype=np.float32) + 1e-3)
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps)
    for step in tqdm(range(steps), desc="Training", disable=None):
        turns = [corpora[(step * ENROLMENTS_A_STEP + n) % len(corpora)] for n in range(ENROLMENTS_A_STEP)]
        optimiser.zero_grad()
        losses = [_loss(network, examples[int(random.integers(len(examples)))], random) for examples in turns]
        torch.autograd.backward(torch.stack(losses).mean())
        optimiser.step()
        schedule.step()
    return network.eval()


def _loss(network: Network, example: Example, random: np.random.Generator) -> Tensor:
    probes = [
        part[n] for part in (example.genuine, example.forged) for n in random.integers(len(part), size=PROBES)
    ]
    signatures = [*probes, *example.references]
    logits = network(torch.from_numpy(np.concatenate(signatures)).float())
    means = torch.stack([part.mean() for part in torch.split(logits, [len(each) for each in signatures])])
    margins = GAIN * (means[: len(probes)] - CENTRING * means[len(probes) :].mean())
    softplus = torch.nn.functional.softplus
    return softplus(margins[:PROBES]).mean() + softplus(-margins[PROBES:]).mean()
