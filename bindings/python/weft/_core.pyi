"""The C module. Arrays are DLPack capsules, streams are addresses, and enums have their C values."""

from collections.abc import Callable
from typing import NewType

Handle = NewType("Handle", object)

F32: int
F64: int
CF32: int
CF64: int
OP_NONE: int
OP_TRANSPOSE: int
OP_ADJOINT: int
OP_CONJUGATE: int
METHOD_CG: int
METHOD_BICGSTAB: int
METHOD_GMRES: int
PRECONDITIONER_NONE: int
PRECONDITIONER_JACOBI: int
PRECONDITIONER_CALLBACK: int

def version() -> str: ...
def device_count() -> int: ...
def open(device: str, /) -> Handle:
    """An engine without a matrix, for a solve with `multiply`."""

def create(
    device: str,
    stream: int,
    options: tuple[bool, bool, bool, bool],
    format: str,
    shape: tuple[int, int],
    major: object,
    minor: object,
    values: object,
    /,
) -> Handle: ...
def read(device: str, updatable: bool, file: object, name: bytes, value_type: int, /) -> Handle: ...
def facts(handle: Handle, /) -> tuple[str, tuple[int, int], int, int, str, str, int]:
    """The device, shape, nnz, value type, layout, encoding and bytes."""

def multiply(handle: Handle, stream: int, op: int, x: object, y: object, /) -> bool:
    """False, with nothing done, if x and y overlap or are blocks in different orders."""

def update(handle: Handle, stream: int, values: object, /) -> bool: ...
def export(handle: Handle, offsets: object, columns: object, values: object, /) -> bool: ...
def solve(
    handle: Handle,
    stream: int,
    op: int,
    multiply: Callable[[], None],
    b: object,
    x: object,
    use_guess: bool,
    method: int,
    restart: int,
    preconditioner: int,
    precondition: Callable[[], None],
    work: object,
    rtol: float,
    atol: float,
    max_iterations: int,
    progress: Callable[[int, float], object] | None,
    /,
) -> tuple[str | None, tuple[str, int, float, float]]:
    """Why the solve fell short, if it did; then its outcome, iterations, residual and relative residual."""
