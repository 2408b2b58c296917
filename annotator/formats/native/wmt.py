"""WMT's parallel text: a source file, and references and system outputs that match it line by line."""

import re
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.words import count
from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead
from annotator.formats.native.files import Head, plain_lines
from annotator.formats.table.rows import TableRow

_NAME = re.compile(r"(?P<set>.+?)\.(?:src|(?P<role>ref|hyp)(?:\.(?P<system>.+))?)\.[a-z]{2,3}(?:_\w+)?")


def _named(head: Head) -> re.Match[str] | None:
    return None if head.suffix in (".csv", ".tsv", ".xml") else _NAME.fullmatch(head.path.name)


def _is_source(head: Head) -> bool:
    named = _named(head)
    return named is not None and not named["role"]


def _read(reading: NativeRead) -> Dataset:
    examples = []
    lengths: dict[str, tuple[Path, int]] = {}
    for head in sorted(reading.heads, key=lambda head: not _is_source(head)):
        named = _named(head)
        texts = plain_lines(head.path, reading.encoding)
        assert named
        first, length = lengths.setdefault(named["set"], (head.path, len(texts)))
        while len(texts) > length and not texts[-1]:
            texts.pop()
        if len(texts) != length:
            raise InputError(
                f"{head.path} has {count(len(texts), 'line')} and {first} has {length:,}. Give a line for each segment."
            )
        system = f"ref-{named['system'] or 'A'}" if named["role"] == "ref" else named["system"] or head.stem
        for line, text in enumerate(texts, 1):
            example = NativeItem(TableRow(str(head.path), line, {}, False), f"{named['set']}/{line}", {})
            if named["role"]:
                example.outputs[reading.system or system] = text
            else:
                example.fields["source"] = text
            examples.append(example)
    return Dataset(examples, "translation-esa")


FORMAT = NativeFormat(
    "WMT parallel text",
    claims=lambda head: _named(head) is not None,
    read=_read,
    labelled=lambda _: False,
    has_items=_is_source,
)
