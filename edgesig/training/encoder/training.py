"""Trains the encoder through DTW, so that one threshold parts owners' centred distances from impostors'."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from edgesig.ink.samples import Array
from edgesig.matching.recipe import Recipe
from edgesig.training.corpus import Signer
from edgesig.training.encoder.alignment import cheapest_paths
from edgesig.training.encoder.lessons import REFERENCES, draw_lesson, hands_of
from edgesig.training.encoder.network import MEMORY, Network

STEPS = 1200
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.05
THRESHOLD = 0.12  # on the centred distance
SHARPNESS = 25.0


def train(
    corpora: Sequence[Sequence[Signer]],
    recipe: Recipe,
    steps: int = STEPS,
    seed: int = 0,
    device: str = "cpu",
) -> Network:
    """The same seed gives the same weights on the same machine. The corpora take turns."""
    torch.set_num_threads(1)  # the tensors are small, and threads would make sums depend on their number
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    hands = [hands_of(signers, recipe) for signers in corpora]
    network = Network(len(recipe.features)).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step in tqdm(range(steps), desc="Training", disable=None):
        signatures, own = draw_lesson(hands[step % len(hands)], recipe, random)
        optimiser.zero_grad()
        torch.autograd.backward(_loss(episode_distances(network, signatures, device), own))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return network.eval()


def episode_distances(network: Network, signatures: list[Array], device: str) -> Tensor:
    """(signatures, references, members), as `matching.dtw` measures them. All members share the path."""
    lengths = np.array([len(frames) for frames in signatures])
    starts = np.cumsum(lengths + MEMORY) - lengths - MEMORY
    silence = np.zeros((MEMORY, network.features), dtype=np.float32)
    joined = np.concatenate([part for frames in signatures for part in (silence, frames)])
    codes = network(torch.from_numpy(joined).to(device))

    flat = codes.detach().flatten(1).cpu().numpy()
    padded = flat[np.minimum(starts[:, None] + np.arange(lengths.max()), len(flat) - 1)]
    width = lengths[:REFERENCES].max()
    likeness = (
        padded.transpose(1, 0, 2).reshape(-1, flat.shape[1]) @ np.concatenate(padded[:REFERENCES, :width]).T
    )
    probe_of, reference_of = np.divmod(np.arange(len(signatures) * REFERENCES), REFERENCES)
    costs = len(network.members) - likeness.reshape(lengths.max(), -1, width)
    frame, pair, column = cheapest_paths(costs, lengths[probe_of], lengths[reference_of])

    ours, theirs, pairs, per_frame = (
        torch.from_numpy(values).to(device)
        for values in (
            starts[probe_of[pair]] + frame,
            starts[reference_of[pair]] + column,
            pair,
            lengths[:REFERENCES],
        )
    )
    along = 1 - (codes.index_select(0, ours) * codes.index_select(0, theirs)).sum(dim=2)
    totals = along.new_zeros(len(probe_of), len(network.members)).index_add(0, pairs, along)
    distances: Tensor = totals.reshape(len(signatures), REFERENCES, -1) / per_frame[:, None]
    return distances


def _loss(distances: Tensor, own: int) -> Tensor:
    """Each member is judged alone, so that they stay different."""
    usual = distances[:REFERENCES].sum(dim=(0, 1)) / (REFERENCES * (REFERENCES - 1))
    margins = SHARPNESS * (distances[REFERENCES:].mean(dim=1) - usual - THRESHOLD)
    softplus = torch.nn.functional.softplus
    return softplus(margins[:own]).mean() + softplus(-margins[own:]).mean()
