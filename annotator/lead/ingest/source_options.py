"""Turns what a caller says about tables into sources."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.formats.table import folder, table_reader
from annotator.media.media_files import medium_of
from annotator.model.settings_reader import Section
from annotator.model.sources import Join, ReadOptions, SampleOptions, Source


def without_shared_parts(names: Sequence[str]) -> list[str]:
    """Names without the dotted parts that all of them share."""
    parts = [name.split(".") for name in names]
    for end in (0, -1):
        while len(parts) > 1 and min(map(len, parts)) > 1 and len({one[end] for one in parts}) == 1:
            if parts[0][end].isdigit() or any(one[1][:1].isdigit() for one in parts if end == 0):
                break  # The dot of a version, as in `gpt-3.5`.
            for one in parts:
                one.pop(end)
    return [".".join(one) for one in parts]


def systems_of(paths: Sequence[Path]) -> list[str]:
    """Each file's or folder's name, or that of the folder around it where they share one."""
    stems = [table_reader.stem(path) for path in paths]
    times = Counter(stems)
    names = [path.absolute().parent.name if times[one] > 1 else one for path, one in zip(paths, stems, strict=True)]
    if twice := [name for name, found in Counter(names).items() if found > 1]:
        raise InputError(f"Two files would both be the system {quoted(twice[0])}. Add each with --system NAME.")
    return without_shared_parts(names)


def sources(
    given: Sequence[Any],
    id_column: str | None,
    columns: Mapping[str, str],
    system: str | None,
    system_column: str | None,
    keep_empty: bool,
    outside_media: bool,
    *,
    per_system: bool = False,
    join: str | None = None,
    sample: int | None = None,
    strata: Sequence[str] = (),
    seed: int = 0,
    skip_bad: bool = False,
    **how: Unpack[ReadOptions],
) -> list[Source]:
    """`given` holds paths, DataFrames, or `-` for standard input."""
    named = [system is not None, system_column is not None, per_system]
    if sum(named) > 1:
        raise InputError(
            "A file holds one system's outputs, or names a system in each row. "
            "Give --system or --system-column or --per-system, and only one."
        )
    if strata and sample is None:
        raise InputError("--stratify says how a sample is drawn. Give its size with --sample.")
    drawn = (
        None if sample is None else SampleOptions(sample, (strata,) if isinstance(strata, str) else tuple(strata), seed)
    )
    joined = Section({}, "add").member("join", Join, join) if join else None
    joins = named[0] or per_system or bool(joined)
    options = id_column, columns, system, system_column, joins, keep_empty, outside_media
    found = [
        Source(table.path, *options, join=joined, sample=drawn, skip_bad=skip_bad, **table.how)
        for table in (table_reader.of(one, **how) for one in given)
    ]
    if per_system:
        found = unfolded(found)
        if len(found) == 1 and found[0].path.is_dir():
            found = _systems_within(found[0])
        systems = systems_of([one.path for one in found])
        found = [replace(one, system=system) for one, system in zip(found, systems, strict=True)]
    # Parallel text is named for its language.
    return [
        replace(one, format="txt")
        if joined is Join.LINE and not (one.format or one.in_memory or table_reader.is_readable(one.path))
        else one
        for one in found
    ]


def _systems_within(source: Source) -> list[Source]:
    """A folder may hold a folder for each system, or a file of lines for each."""
    inner = sorted(path for path in folder.visible(source.path) if path.parent == source.path)
    files = [path for path in inner if not medium_of(path)] if source.join is Join.LINE else []
    return [replace(source, path=path) for path in [path for path in inner if path.is_dir()] or files] or [source]


def unfolded(found: Sequence[Source]) -> list[Source]:
    """A folder of tables stands for them."""
    return [
        replace(one, path=path)
        for one in found
        for path in ([one.path] if one.in_memory else table_reader.within(one.path))
    ]
