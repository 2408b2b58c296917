"""Expands `~` and wildcards in paths on Windows, whose shells leave that to the program.

Click would expand every argument, and variables too, so that `pa$$word` became `pa$word`.
"""

import glob
import re
import sys
from pathlib import Path
from typing import Any

import click

_HOME = re.compile(r"~([/\\]|$)")


def _with_home(path: str) -> str:
    return str(Path.home() / path[2:]) if _HOME.match(path) else path


def _matches(pattern: str) -> list[str]:
    """Return the files that `*` and `?` match, or else the pattern. Brackets are ordinary in a file's name."""
    escaped = _with_home(pattern).replace("[", "[[]")
    return sorted(glob.glob(escaped)) or [pattern]  # noqa: PTH207 (Path.glob takes no absolute pattern.)


class PathType(click.Path):
    """A path that may start with `~`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if sys.platform == "win32" and isinstance(value, str):
            value = _with_home(value)
        return super().convert(value, param, ctx)


class PathsArgument(click.Argument):
    """An argument of several paths, which may have wildcards."""

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        if sys.platform == "win32" and isinstance(value, tuple | list):
            value = [match for pattern in value for match in _matches(str(pattern))]
        return super().type_cast_value(ctx, value)
