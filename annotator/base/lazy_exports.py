"""Lets a module offer names that it imports only when they are asked for (PEP 562)."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def lazy_exports(exporter: str, sources: Mapping[str, str]) -> Callable[[str], Any]:
    """Return a `__getattr__` for the module `exporter`. A name's source is "module", or "module:name" for a member."""

    def export(name: str) -> Any:
        if name not in sources:
            raise AttributeError(f"module {exporter!r} has no attribute {name!r}")
        module_name, _, member = sources[name].partition(":")
        module = import_module(module_name)
        return getattr(module, member) if member else module

    return export
