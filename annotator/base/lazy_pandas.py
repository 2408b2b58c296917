"""pandas, loaded when it is first used: that takes half a second and 60 MB, and most commands never need it.

A module that names it in a signature needs `from __future__ import annotations`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any


class _LazyPandas:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(import_module("pandas"), name)


if TYPE_CHECKING:
    import pandas as pd
else:
    pd = _LazyPandas()

__all__ = ["pd"]
