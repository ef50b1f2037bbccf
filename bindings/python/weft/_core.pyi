"""The C module. Arrays are as Library.capsule gives them, streams are addresses, and enums have their C values."""

from collections.abc import Callable
from typing import Any, NewType

Handle = NewType("Handle", object)
Solver = NewType("Solver", object)

I32: int
I64: int
F32: int
F64: int
CF32: int
CF64: int
F16: int
BF16: int
OP_NONE: int
OP_TRANSPOSE: int
OP_ADJOINT: int
OP_CONJUGATE: int
MAP_SAME: int
MAP_ABS: int
MAP_REAL: int
MAP_IMAGINARY: int
INCOMPLETE_LU: int
INCOMPLETE_CHOLESKY: int

# The names of an enum's values, in their order.
FORMATS: tuple[str, ...]
METHODS: tuple[str, ...]
ORDERINGS: tuple[str, ...]
PRECONDITIONERS: tuple[str, ...]
SYMMETRIES: tuple[str, ...]

_Parts = tuple[str, tuple[int, int], object, object, object]
_Source = tuple[Handle, int, int]  # a matrix, its op and a stream
_Triangle = tuple[bool, bool, int]  # upper, unit_diagonal and op
_Setup = tuple[object, ...]  # see Setup.for_c
_Callbacks = tuple[int, object, object, object]  # a stream, multiply, precondition, and their vector
_Call = tuple[object, ...]  # see Call.for_c
_Making = tuple[_Call, int, Callable[[int], _Parts] | None, bool]  # the value type, an allocator, and updatable

def version() -> str: ...
def device_count() -> int: ...
def open(device: str, reusable: bool = False, /) -> tuple[Handle, str]:
    """An engine, to which another call may add a matrix or an inverse; and its device.

    A reusable one may have served an earlier matrix, and closing it may not wait for its work.
    """

def use_memory(handle: Handle, table: int, gpu: int, /) -> bool:
    """PyTorch's, by the address of a table from _torch_memory.py; or Weft's own, if that is 0."""

def create(handle: Handle, stream: int, options: tuple[bool, bool, bool, bool, int], a: _Parts, /, *block: int) -> bool:
    """BSR's values are flat, and the height and the width of a block follow."""

def read(
    handle: Handle, updatable: bool, fill: Callable[[memoryview], int], name: bytes, value_type: int, format: int, /
) -> bool: ...
def facts(handle: Handle, /) -> tuple[tuple[int, int], int, int, int, str, str, int]:
    """The shape, nnz, value type, whether it is known to have come sorted, layout, encoding and all bytes."""

def multiply(handle: Handle, stream: int, op: int, x: object, y: object, /, *more: object) -> bool:
    """False, with nothing done, if x and y overlap or are blocks in different orders.

    There may follow the real and imaginary parts of alpha and of beta, and new values for the matrix.
    """

def sddmm(handle: Handle, stream: int, result: _Parts, x: object, y: object, unchecked: bool, /) -> bool: ...
def update(handle: Handle, stream: int, values: object, /) -> bool: ...
def export(handle: Handle, stream: int, csr: _Parts, /) -> bool: ...
def indices(handle: Handle, stream: int, rows: object, columns: object, /) -> bool: ...
def spgemm(making: _Making, /) -> bool: ...
def add(making: _Making, beta: object, /) -> bool: ...
def scale(making: _Making, alpha: object, left: object, right: object, /) -> bool: ...
def map(making: _Making, function: int, /) -> bool: ...
def spgemm_values(call: _Call, earlier: tuple[object, int], values: object, /) -> bool: ...
def diagonal(call: _Call, offset: int, diagonal: object, /) -> bool: ...
def triangle(handle: Handle, a: _Source, options: _Triangle, /) -> bool: ...
def triangle_from_csr(handle: Handle, stream: int, csr: _Parts, options: _Triangle, /) -> bool: ...
def incomplete(handle: Handle, a: _Source, options: tuple[int, int, int, float, float], /) -> bool: ...
def preconditioner(handle: Handle, a: _Source, options: _Setup, /) -> bool: ...
def factors(handle: Handle, stream: int, lower: _Parts, upper: _Parts, rows: object, columns: object, /) -> bool: ...
def refactor(handle: Handle, a: _Source, /) -> bool: ...
def substitute(handle: Handle, stream: int, b: object, x: object, /) -> bool: ...
def apply(handle: Handle, stream: int, b: object, x: object, copies: bool, /) -> bool: ...
def factor_facts(handle: Handle, /) -> tuple[int, int, float]:
    """The entries of L and of U, and the shift."""

def export_factors(handle: Handle, stream: int, lower: _Parts, upper: _Parts, positions: object, /) -> bool: ...
def solver(
    a: tuple[Handle, int],
    m: tuple[Handle | None, int],
    rows: int,
    value_type: int,
    options: _Setup,
    callbacks: _Callbacks,
    /,
) -> Solver:
    """A handle without a matrix stands for the callback `multiply`."""

def solve(
    solver: Solver,
    b: object,
    x: object,
    use_guess: bool,
    rtol: float,
    atol: float,
    max_iterations: int,
    callbacks: _Callbacks,
    progress: Callable[[int, float], object] | None,
    iterate: object,
    /,
) -> tuple[str | None, tuple[str, int, float, float]]:
    """Why the solve fell short, if it did; then its outcome, iterations, residual and relative residual."""

def renew(solver: Solver, stream: int, /) -> bool: ...
def solver_facts(solver: Solver, /) -> tuple[Any, ...]:
    """As SolverFacts has them, with a code for the type."""
