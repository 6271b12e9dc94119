"""A loss in which a view with one target counts as much as a view with a row of them."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map

CROWD = 3  # a view with at least this many labels is crowded

type Batch = dict[str, Any]
type Loss = Callable[[Batch, Any], tuple[torch.Tensor, dict[str, torch.Tensor]]]


def by_crowding(loss: Loss, batch: Batch, outputs: Any) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
    """Ultralytics divides its loss by the labels in the whole batch, so crowded views would outweigh the others.

    This computes the loss of the crowded views and of the others separately, and adds the two.
    """
    owners, size = batch["batch_idx"].long(), len(batch["img"])
    crowded = torch.bincount(owners, minlength=size) >= CROWD
    parts = [(loss(*_part(batch, outputs, each)), each.sum() / size) for each in (crowded, ~crowded) if each.any()]
    total = torch.stack([value for (value, _), _ in parts]).sum(0)
    names = parts[0][0][1]
    return total, {name: torch.stack([terms[name] * share for (_, terms), share in parts]).sum() for name in names}


def _part(batch: Batch, outputs: Any, chosen: torch.Tensor) -> tuple[Batch, Any]:
    owners = batch["batch_idx"].long()
    kept = chosen[owners]
    labels = {name: batch[name][kept] for name in ("cls", "bboxes")}
    return labels | {"batch_idx": (chosen.cumsum(0) - 1)[owners[kept]].float()}, tree_map(lambda x: x[chosen], outputs)
