"""An encoded matrix or its transpose: its products with dense arrays, its new values and its entries."""

import math
from typing import Any

import numpy as np

from . import _core
from ._arrays import NUMPY, Library, library_of, returned_like
from ._dynamo import is_imported, outside_graphs
from ._encoded import Encoded, Options, encode
from ._parts import Parts, device_for, is_sparse, parts_of
from ._pattern import NoSuchEntry
from ._tokens import token_for
from ._types import F16, F32, TYPE_CODES, Array, DType, as_number, check_cast, check_operand, product_type

# By whether it transposes and whether it conjugates.
_OPS = {
    (False, False): _core.OP_NONE,
    (True, False): _core.OP_TRANSPOSE,
    (True, True): _core.OP_ADJOINT,
    (False, True): _core.OP_CONJUGATE,
}


class View:
    def __init__(
        self, encoded: Encoded, transposed: bool = False, conjugated: bool = False, token: Array = None
    ) -> None:
        self._encoded = encoded
        self._token = token_for(encoded) if token is None else token  # torch.compile could not make one
        self._transposed = transposed
        self._conjugated = conjugated and encoded.is_complex
        self._op = _OPS[transposed, self._conjugated]
        self._shape = encoded.shape[::-1] if transposed else encoded.shape

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    @property
    def dtype(self) -> Any:
        """One of NumPy's, but for PyTorch's bfloat16."""
        narrow = self._encoded.narrow
        if narrow == "bfloat16" and is_imported("torch"):
            import torch

            return torch.bfloat16
        return F16 if narrow == "float16" else self._encoded.dtype

    @property
    def _dtype(self) -> DType:
        """What C holds it in."""
        return self._encoded.dtype

    @property
    def nnz(self) -> int:
        """The stored entries, with each duplicate that was not summed."""
        return self._encoded.nnz

    @property
    def nbytes(self) -> int:
        """Of all the encodings that its products have needed so far, which its views share."""
        twins = (kept for kept in list(self._encoded.derived.values()) if isinstance(kept, View))
        return _core.facts(self._encoded.handle)[-1] + sum(twin.nbytes for twin in twins)

    @property
    def device(self) -> str:
        return self._encoded.device

    def _transpose(self) -> "View":
        return View(self._encoded, not self._transposed, self._conjugated, self._token)

    def _adjoint(self) -> "View":
        return View(self._encoded, not self._transposed, not self._conjugated, self._token)

    def _source(self) -> tuple["_core.Handle", int, int]:
        """For a call that reads it."""
        return self._encoded.handle, self._op, self._encoded.stream()

    def _launch(self, library: Library, x: Array, y: Array, *scalars: float) -> bool:
        """The scalars, if any, are the real and imaginary parts of alpha and of beta."""
        capsule = library.capsule
        return _core.multiply(self._encoded.handle, library.stream(x), self._op, capsule(x), capsule(y), *scalars)

    def _times_dense(self, given: Any, out: Array, alpha: Any, beta: Any) -> Array:
        library = library_of(given)
        x, is_complex = library.accept(given), False
        if not type(alpha) is type(beta) is int:
            alpha, beta = as_number("alpha", alpha), as_number("beta", beta)
            if alpha is None or beta is None:
                raise TypeError("alpha and beta must be numbers")
            is_complex = isinstance(alpha + beta, (complex, np.complexfloating))
        if out is not None:
            dtype = product_type(TYPE_CODES[self._dtype], library.dtype(x), is_complex)
            return self._multiply_into(library, x, dtype, out, alpha, beta)
        if beta:
            raise ValueError("beta multiplies out, which is not given")
        x = library.promoted(x, self._encoded.code, is_complex)
        if library.is_followed(x):
            return self._multiply_followed(library, x, alpha)
        check_operand(self._shape, x.shape)
        y = self._multiply(library, x, alpha)
        return returned_like(given, y) if library is NUMPY else y

    def _multiply(self, library: Library, x: Array, alpha: complex = 1) -> Array:
        """x has the product's type."""
        if x.ndim <= 2:
            x = library.contiguous(x)
            y = library.empty_product(x, self._shape[0])
            self._launch(library, x, y, alpha.real, alpha.imag)
            return y
        # A batch's blocks go side by side, so that the matrix is read once.
        y = library.empty_product(x, self._shape[0])
        with library.on_device(x):
            x, turned = x.swapaxes(0, -2), y.swapaxes(0, -2)
            block = x.reshape(x.shape[0], math.prod(x.shape[1:]))
            library.assign(turned, self._multiply(library, block, alpha).reshape(turned.shape))
        return y

    def _multiply_followed(self, library: Library, x: Array, alpha: complex) -> Array:
        y = library.followed_product(self, x)
        return y if alpha == 1 else alpha * y

    def _multiply_into(
        self, library: Library, x: Array, dtype: DType, given: Array, alpha: complex, beta: complex
    ) -> Array:
        check_operand(self._shape, x.shape)
        library.refuse_gradient("with out=, x", x)
        if not hasattr(given, "shape") or type(library_of(given)) is not type(library):
            raise TypeError(f"out must be the same kind of array as x, not {type(given).__name__}")
        out = library.accept(given)
        shape = (self._shape[0],) if x.ndim == 1 else (*x.shape[:-2], self._shape[0], x.shape[-1])
        if out.shape != shape:
            raise ValueError(f"out has shape {tuple(out.shape)}, not {shape}")
        if library.device(out) != library.device(x):
            raise ValueError(f"out is on {library.device(out)}, and x on {library.device(x)}")
        library.will_write(out)
        if library.is_followed(x) or library.is_followed(out):
            y = self._multiply_followed(library, library.cast(x, dtype), alpha)
        else:
            is_narrow = dtype == F32 and x.dtype == out.dtype and library.narrow_name(x)
            x = library.contiguous(x) if is_narrow else library.converted(x, dtype)
            in_place = x.ndim <= 2 and out.dtype == x.dtype and library.is_plain(out)
            if in_place and self._launch(library, x, out, alpha.real, alpha.imag, beta.real, beta.imag):
                return given
            y = self._multiply(library, library.cast(x, dtype), alpha)
        check_cast("the product", dtype, library.dtype(out))
        if beta:
            with library.on_device(out):
                y = y + beta * (library.cast(out, dtype) if library.narrow_name(out) else out)
        library.assign(out, y)
        return given

    @outside_graphs
    def update(self, values: Any, *, original_order: bool = False) -> None:
        """Replaces the values. Views change too.

        Args:
            values: A sparse matrix of this shape, whose entries are matched by position: those that it lacks become
                zero, and one that this matrix lacks is an error. Or bare values, in the order of the first. If those
                were unsorted, bare ones are refused, since a library may have sorted them since.
            original_order: Vouches that bare values are in the order that the first had when this matrix was made.
        """
        order = self._encoded.order
        if is_sparse(values):
            values = self._values_of(sparse_parts(values))
        elif not original_order and (source := order.owner_of(values)) is not None:
            values = self._values_of(parts_of(source.T if self._transposed else source))
        else:
            self._check_bare_values(values, original_order)
        library = library_of(values)
        values = library.accept(values)
        values = library.rounded(values, self._encoded.narrow) if self._encoded.narrow else values
        values = library.plain(library.conjugate(values) if self._conjugated else values, self._dtype)
        _core.update(self._encoded.handle, library.stream(values), library.capsule(values))
        self._encoded.updates += 1

    def _values_of(self, parts: Parts) -> Array:
        if parts.shape != self._shape:
            raise ValueError(f"the new matrix has shape {tuple(parts.shape)}, not {self._shape}")
        try:
            return self._encoded.values_of(parts.transposed() if self._transposed else parts)
        except NoSuchEntry as error:
            position = error.args[::-1] if self._transposed else error.args
            raise ValueError(f"the matrix has no entry at {position} to update: make a new Matrix") from None

    def _check_bare_values(self, values: Array, original_order: bool) -> None:
        library = library_of(values)
        values = library.accept(values)
        library.refuse_gradient("values", values)
        check_cast("values", library.dtype(values), self._dtype)
        if values.shape != (self._encoded.value_count,):
            raise ValueError(f"values has shape {tuple(values.shape)}, not {(self._encoded.value_count,)}")
        if self._encoded.order_is_lost:
            raise ValueError(
                "this matrix comes from one that was not made from sorted CSR, and the order of that one's values is "
                "not copied: pass a sparse matrix"
            )
        if not original_order and self._encoded.order.is_ambiguous:
            raise ValueError(
                "this matrix was made from unsorted entries, which calls such as SciPy's sum() reorder, so bare values "
                "could be misplaced: pass a sparse matrix, or original_order=True if they are in the order of the first"
            )

    def _export(self, library: Library = NUMPY) -> Parts:
        """As CSR with sorted rows, and any duplicates side by side."""
        parts = self._encoded.export(library)
        if self._transposed:
            parts = encode(parts.transposed(), self.device, None, Options(transient=True)).export(library)
        return parts._replace(values=library.conjugate(parts.values)) if self._conjugated else parts


def sparse_parts(a: Any, keep_blocks: bool = False) -> Parts:
    """Of any sparse matrix, Weft's too."""
    return a._export(a._encoded.library) if isinstance(a, View) else parts_of(a, keep_blocks)


def as_view(a: Any, device: object = None, dtype: Any = None, *, transient: bool = False) -> View:
    """To be read, not updated. Weft's own matrix serves as it is, if it is on that device and of that type."""
    if isinstance(a, View):
        device = device_for(device, a.device)
        if device == a.device and (dtype is None or dtype == a._dtype):
            return a
    return View(encode(sparse_parts(a), device, dtype, Options(transient=transient)))


def check_square(a: Any, needer: str) -> None:
    if len(a.shape) != 2 or a.shape[0] != a.shape[1]:
        raise ValueError(f"a has shape {tuple(a.shape)}, and {needer} needs a square one")
