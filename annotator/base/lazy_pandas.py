"""pandas, loaded when it is first used: that takes half a second and 60 MB, and most commands never need it.

A module that names it in a signature needs `from __future__ import annotations`.
"""

from annotator.base.lazy_imports import lazy_imports

with lazy_imports(globals()):
    import pandas as pd

__all__ = ["pd"]
