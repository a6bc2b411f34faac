"""How loops are compiled: once, cached on disk, and without the interpreter's lock."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a loop. Sums may be reordered so that they vectorise; NaN keeps its meaning."""
    compile_it = numba.njit(
        cache=True,
        nogil=True,
        error_model="numpy",
        fastmath={"reassoc", "contract", "nsz"},
    )
    return cast(Function, compile_it(function))
