"""What torch.compile must be told: which calls to leave alone, and two entries that its tables lack.

Weft does not import PyTorch, and PyTorch imports its compiler late, so each is done at the first chance.
"""

import operator
import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def is_imported(name: str) -> bool:
    """For code that may be traced. torch.compile would walk all of sys.modules, while its own imports change that."""
    return sys.modules.get(name) is not None


is_imported._dynamo_marked_constant = True  # type: ignore[attr-defined]


def outside_graphs(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a call that is no product. torch.compile breaks its graph there, and compiles nothing within."""
    disabled = None

    @wraps(function)
    def call(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        nonlocal disabled
        if disabled is None and hasattr(dynamo := sys.modules.get("torch._dynamo"), "disable"):
            disabled = dynamo.disable(function)  # type: ignore[union-attr]
            dynamo.eval_frame.skip_code(call.__code__)  # type: ignore[union-attr, attr-defined]
        return (disabled or function)(*arguments, **named)

    call._torchdynamo_disable = True  # type: ignore[attr-defined]
    return call


def _in_dynamo(module: str, name: str) -> Any:
    return getattr(sys.modules.get(f"torch._dynamo.variables.{module}"), name, None)


@cache
def _list_sparse_products(torch: Any) -> None:
    products = [torch.sparse.mm, torch.sparse.addmm]
    torch.overrides.get_overridable_functions()[torch.sparse].extend(products)
    if copy := _in_dynamo("torch", "get_overridable_functions"):
        copy().update(products)


def list_sparse_products() -> None:
    """torch.compile asks a __torch_function__ only about the functions that are listed as having overrides."""
    torch = sys.modules.get("torch")
    if hasattr(torch, "compile"):  # another thread may be half way through its import
        _list_sparse_products(torch)


def rmatmul(x: Any, a: Any) -> Any:
    """torch.compile cannot trace Tensor.__rmatmul__ under a mode, such as that of a default device."""
    import torch

    return torch.matmul(a, x)


class TorchFunction(classmethod):  # type: ignore[type-arg]
    """torch.compile turns `A - x` into `x.__rsub__(A)` by a table, and without an entry `A @ x` into `x.matmul(A)`.

    It looks for the __torch_function__ just before.
    """

    keeps_order = False

    def __get__(self, *owners: Any) -> Any:
        if not TorchFunction.keeps_order and is_imported("torch._dynamo"):
            list_sparse_products()
            for module in "builtin", "torch_function":
                if (table := _in_dynamo(module, "BUILTIN_TO_TENSOR_RFN_MAP")) is not None:
                    table.setdefault(operator.matmul, rmatmul)
                    TorchFunction.keeps_order = True
        return super().__get__(*owners)
