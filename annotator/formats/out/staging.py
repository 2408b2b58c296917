"""Lets a file appear together with the media and other files that belong to it, or not at all."""

import filecmp
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from annotator.base.errors import FileError
from annotator.base.files import exists_already, rename, replacing, scratch_folder


@dataclass(frozen=True, slots=True)
class StagedFiles:
    """The temporary places to write a file and its companions in."""

    file: Path  # Becomes the file.
    folder: Path  # What is put here comes to lie beside it.
    beside: list[Path] = field(default_factory=list)  # What did, once the block has ended.


def _check(path: Path, *, replace: bool) -> None:
    if path.is_dir():
        raise FileError(f"{path} is a folder. Choose another name.")
    if path.exists() and not replace:
        raise exists_already(path)


def _moves(source: Path, target: Path, *, replace: bool) -> Iterator[tuple[Path, Path]]:
    """Yield the moves that bring `source` to `target`.

    A folder that is there already keeps what it holds, and a file with the same bytes is no obstacle.
    """
    if not target.exists():
        yield source, target
    elif source.is_dir():
        if not target.is_dir():
            raise FileError(f"{target} is a file, where the media need a folder. Choose another name.")
        for child in source.iterdir():
            yield from _moves(child, target / child.name, replace=replace)
    elif not filecmp.cmp(source, target, shallow=False):
        _check(target, replace=replace)
        yield source, target


def _move_back(source: Path, target: Path) -> None:
    with suppress(OSError):
        rename(target, source)


@contextmanager
def staged(path: Path, *, replace: bool) -> Iterator[StagedFiles]:
    """Give temporary places to write in, and move all that was written into place if the block succeeds."""
    _check(path, replace=replace)
    # The stage outlasts the file's own move: if that fails, the other moves are undone.
    with ExitStack() as cleanup, ExitStack() as undo:
        with replacing(path) as scratch:
            holding = cleanup.enter_context(scratch_folder(path.parent))
            stage = StagedFiles(scratch, holding / "new")
            try:
                stage.folder.mkdir()
                yield stage
                _check(path, replace=replace)  # It may have come meanwhile.
                companions = sorted(stage.folder.iterdir())
                moves = [
                    move
                    for companion in companions
                    for move in _moves(companion, path.with_name(companion.name), replace=replace)
                ]
            except BaseException:
                cleanup.close()  # Now, so that a folder that was made for the file is empty, and goes too.
                raise
            for number, (source, target) in enumerate(moves):
                if target.exists():
                    undo.callback(_move_back, target, rename(target, holding / str(number)))
                undo.callback(_move_back, source, rename(source, target))
        undo.pop_all()
        stage.beside.extend(path.with_name(companion.name) for companion in companions)
