"""Finds the files that ship with the program."""

import hashlib
import io
import os
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(folder: str) -> Path:
    """Return the folder `resources` or `guidelines`: inside the package in a wheel, beside it in a checkout."""
    installed = _PACKAGE / folder
    return installed if installed.is_dir() else _PACKAGE.parent / folder


def templates() -> dict[str, Path]:
    """Return the path of each template's study.toml, by the template's name."""
    return {path.parent.name: path for path in sorted(bundled("guidelines").glob("*/study.toml"))}


@cache
def source_hash() -> str:
    """Return a hash of all of the package's code, so that a result which other code stored is not trusted."""
    package = Path(__file__).parents[1]  # The self-contained app has the sources too.
    digest = hashlib.sha256()
    # Most commands wait for this, and pathlib takes three times as long over a thousand files.
    for folder, subfolders, names in os.walk(package):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "resources", "guidelines"})
        for name in sorted(names):
            if name.endswith(".py"):
                with io.FileIO(f"{folder}/{name}") as source:
                    digest.update(source.readall())
    return digest.hexdigest()
