"""Imports that wait until their name is used, so that a command loads only the features that it runs.

They are ordinary import statements in a `with` block, which mypy, import-linter and PyInstaller read as usual.
Python 3.15 has `lazy import` for this.
"""

import builtins
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

_one_block_at_a_time = threading.Lock()


class LazyImport:
    """Stands for a module, or a name in one, and imports it when it is called or an attribute is read."""

    def __init__(self, namespace: dict[str, Any], module: str, name: str = "") -> None:
        self.__namespace = namespace
        self.__source = module
        self.__name = name
        self.__module: ModuleType | None = None

    def __resolve__(self) -> Any:
        """Return what was imported. The method is named so that it hides no attribute of that.

        A module takes this object's place in its importer, so that later uses cost nothing.
        """
        if self.__module:
            return self.__module
        if self.__name:
            target = getattr(__import__(self.__source, fromlist=[self.__name]), self.__name)
        else:
            target = import_module(self.__source)
        if isinstance(target, ModuleType):
            self.__module = target
            places = [name for name, value in self.__namespace.copy().items() if value is self]
            self.__namespace.update(dict.fromkeys(places, target))
        return target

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
            return SimpleNamespace(**{member: LazyImport(namespace, name, member) for member in fromlist})
        if "." in name:
            raise ImportError(f"A lazy import of {name} must be written as `from … import …`.")
        return LazyImport(namespace, name)

    with _one_block_at_a_time:
        import_now = builtins.__import__
        builtins.__import__ = import_later
        try:
            yield
        finally:
            builtins.__import__ = import_now
