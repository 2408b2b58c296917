"""Reads the members of a zip file, such as a workbook or an Inspect log, within the limits."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.formats.table.row_limits import ContentCounter

_ZSTD = 93
_METHODS = (0, 8, _ZSTD)  # With stored and deflate. A few bytes of bzip2 or LZMA can unpack to gigabytes in one step.
_BLOCK = 2**20
_ZSTD_STEP = 4096  # zipfile unpacks all the zstd that it reads, and it reads as many bytes as it is asked for.


class Members:
    """The members of one open ZipFile, from `zipfile` or from its backport."""

    def __init__(self, path: Path, archive: Any, packed_size: int) -> None:
        self._archive = archive
        self._packed_size = packed_size
        self._counter = ContentCounter(path)
        if any(member.compress_type not in _METHODS for member in archive.infolist()):
            raise InputError(f"{path} is packed by a method that is not read here. Pack it again with deflate.")
        # No member gives more than the size that it states.
        self.unpacked_size: int = sum(member.file_size for member in archive.infolist())

    def blocks(self, name: str) -> Iterator[bytes]:
        """Yield a member's bytes, and count them towards the limits of the whole file."""
        step = _ZSTD_STEP if self._archive.getinfo(name).compress_type == _ZSTD else _BLOCK
        with self._archive.open(name) as member:
            steps = iter(partial(member.read, step), b"")
            while block := b"".join(islice(steps, _BLOCK // step)):
                advance()
                self._counter.add_unpacked(block, self._packed_size)
                yield block
