from collections.abc import Callable
from functools import partial
from typing import Any

from . import _core
from ._algebra import Call, Operand, check_product, operand_of
from ._dynamo import outside_graphs
from ._encoded import Options, encode
from ._matrix import Matrix
from ._parts import Parts, assemble, is_legacy, parts_of
from ._types import promote


def maker_like(a: Any, device: str) -> Callable[[Parts], Any]:
    """A function that makes a matrix of a's kind from sorted CSR without duplicates. It does not keep a."""
    if isinstance(a, Matrix):
        return lambda csr: Matrix._view(encode(csr, device, None, Options()))
    return partial(assemble, legacy=is_legacy(a.__class__), distinct=True)


@outside_graphs
def spgemm(a: Any, b: Any, *, out: Any = None, updatable: bool = False) -> Any:
    """The product of two sparse matrices, as sorted CSR of a's kind: SciPy's, CuPy's, PyTorch's or Weft's.

    Args:
        out: An earlier result, whose pattern is reused: only its values are computed, in place.
        updatable: Makes a result that is a Matrix so, which makes it quicker as `out`.
    """
    left = operand_of(a)
    right = left if b is a else operand_of(b)
    check_product(left, right)
    device = left.device if isinstance(a, Matrix) or left.device != "cpu" else right.device
    shape, dtype = (left.shape[0], right.shape[1]), promote(left.dtype, right.dtype)
    if out is not None:
        if tuple(getattr(out, "shape", shape)) != shape:
            raise ValueError(f"out has shape {tuple(out.shape)}, not {shape}")
        (_renew_matrix if isinstance(out, Matrix) else _renew_arrays)(out, left, right, device)
        return out
    call = Call(device, left, None if b is a else right)
    if isinstance(a, Matrix):
        return Matrix._view(call.to_matrix(_core.spgemm, dtype, updatable=updatable))
    return maker_like(a, device)(call.to_arrays(_core.spgemm, shape, dtype, left.library, left.device))


_NOT_A_RESULT = "out must be an earlier result: CSR with sorted rows and no duplicates"


def _renew_matrix(out: Matrix, a: Operand, b: Operand, _: str) -> None:
    if not out._encoded.is_result or out._op != _core.OP_NONE:
        raise ValueError(_NOT_A_RESULT)
    call, library = Call(out.device, a, b), out._encoded.library
    values = library.allocate(out.nnz, out._dtype, out.device)
    call.follow(library, values)
    _core.spgemm_values(call.for_c(out._encoded.handle), operand_of(out).for_c(), library.capsule(values))
    out.update(values)


def _renew_arrays(out: Any, a: Operand, b: Operand, device: str) -> None:
    given = parts_of(out)
    if getattr(out, "format", given.format) != "csr" or not getattr(out, "has_canonical_format", True):
        raise ValueError(_NOT_A_RESULT)
    earlier, library = operand_of(out), given.library
    if earlier.dtype != library.dtype(given.values) or not library.is_plain(given.values):
        raise ValueError(_NOT_A_RESULT)
    library.will_write(given.values)
    call = Call(device if earlier.device == "cpu" else earlier.device, a, b)
    call.follow(library, given.values)
    _core.spgemm_values(call.for_c(), earlier.for_c(), library.capsule(given.values))
