"""A product with tensors as a mean over each row's entries."""

import torch

from ._arrays import importing
from ._encoded import Encoded
from ._multiplier import Multiplier
from ._torch import TORCH, is_watched
from ._types import Array


def row_means(a: Multiplier, sums: Array) -> Array:
    """From a's product with a block or a batch."""
    matrix = a._as_view()
    if is_watched(sums):
        with importing():
            from ._operator import divisors
        return sums / divisors(matrix, sums.device)
    return sums / kept_divisors(matrix._encoded, matrix._transposed, sums.device, TORCH.stream(sums))


def kept_divisors(encoded: Encoded, transposed: bool, device: torch.device, stream: int) -> Array:
    """As a column, the entries of each row, and at least 1. Each stream counts for itself, so that none waits."""
    key = "divisors", transposed, device, stream
    if key not in encoded.derived:
        csr = encoded.borrowed or encoded.export(encoded.library)
        with torch.inference_mode(False):  # a backward pass may save it
            indices = torch.as_tensor(csr.minor if transposed else csr.major, device=device)
            counts = indices.bincount(minlength=csr.shape[1]) if transposed else indices.diff()
            encoded.derived[key] = counts.clamp_(min=1).unsqueeze(1)
    return encoded.derived[key]
