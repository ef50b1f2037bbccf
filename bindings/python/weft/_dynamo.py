"""Two entries that torch.compile's tables lack, for objects that have a __torch_function__ and are not tensors.

Weft does not import PyTorch, and PyTorch imports its compiler late, so each is added at the first chance.
"""

import operator
import sys
from functools import cache
from typing import Any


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


class TorchFunction(classmethod):  # type: ignore[type-arg]
    """torch.compile turns `A - x` into `x.__rsub__(A)` by a table, and without an entry `A @ x` into `x.matmul(A)`.

    It looks for the __torch_function__ just before.
    """

    keeps_order = False

    def __get__(self, *owners: Any) -> Any:
        if not TorchFunction.keeps_order and "torch._dynamo" in sys.modules:
            list_sparse_products()
            for module in "builtin", "torch_function":
                if (table := _in_dynamo(module, "BUILTIN_TO_TENSOR_RFN_MAP")) is not None:
                    table.setdefault(operator.matmul, sys.modules["torch"].Tensor.__rmatmul__)
                    TorchFunction.keeps_order = True
        return super().__get__(*owners)
