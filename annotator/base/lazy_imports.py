"""Imports that wait until their name is used, so that a command loads only the features that it runs.

They are ordinary import statements in a `with` block, which mypy, import-linter and PyInstaller read as usual.
Python 3.15 has `lazy import` for this.
"""

import builtins
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import SimpleNamespace
from typing import Any

_one_block_at_a_time = threading.Lock()


class LazyImport:
    """Stands for a module, or a name in one, and imports it when it is called or an attribute is read."""

    def __init__(self, module: str, name: str = "") -> None:
        self.__module = module
        self.__name = name
        self.__target: Any = None

    def __resolve__(self) -> Any:
        """Return what was imported. The method is named so that it hides no attribute of that."""
        if self.__target is None and self.__name:
            self.__target = getattr(__import__(self.__module, fromlist=[self.__name]), self.__name)
        elif self.__target is None:
            self.__target = import_module(self.__module)
        return self.__target

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Tools that look through a module's names would load them all.
            raise AttributeError(name)
        return getattr(self.__resolve__(), name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.__resolve__()(*arguments, **options)


@contextmanager
def lazy_imports(namespace: dict[str, Any]) -> Iterator[None]:
    """Make each name that the block imports into `namespace`, the module's `globals()`, a `LazyImport`.

    Such a name may be called, have an attribute read, or stand in a signature under `from __future__ import
    annotations`. For any other use, such as `isinstance`, import its module and reach it through that.
    """

    def import_later(
        name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] | None = (), level: int = 0
    ) -> Any:
        if globals is not namespace:  # Another thread's import.
            return import_now(name, globals, locals, fromlist, level)
        if fromlist:
            return SimpleNamespace(**{member: LazyImport(name, member) for member in fromlist})
        if "." in name:
            raise ImportError(f"A lazy import of {name} must be written as `from … import …`.")
        return LazyImport(name)

    with _one_block_at_a_time:
        import_now = builtins.__import__
        builtins.__import__ = import_later
        try:
            yield
        finally:
            builtins.__import__ = import_now


@contextmanager
def lazy_exports(namespace: dict[str, Any]) -> Iterator[None]:
    """Import each name of the block when another module asks for it. That module gets the real object."""
    with lazy_imports(namespace):
        yield
    exports = {name: value for name, value in namespace.items() if isinstance(value, LazyImport)}
    for name in exports:
        del namespace[name]

    def export(name: str) -> Any:
        if name not in exports:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        return exports[name].__resolve__()

    namespace["__getattr__"] = export
