"""Takes in a benchmark, or another tool's project, in its own format."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from annotator.base.errors import FileError, InputError
from annotator.base.words import count, listed, quoted
from annotator.formats import native
from annotator.formats.native import files
from annotator.formats.native.base import Dataset, NativeFormat, NativeRead
from annotator.formats.native.files import Head
from annotator.formats.table.rows import find_column
from annotator.lead.core import settings
from annotator.lead.ingest import create_study, native_items, native_settings, study_preview
from annotator.model.native import LABELS_AS, Recognised
from annotator.model.reports import Added
from annotator.model.sources import Source, Survey
from annotator.model.tasks import Task
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.schema import STUDY

_GLANCE = 200  # The most folders and files that recognising looks at.


def _glance(paths: Sequence[Path]) -> list[Head]:
    return list(islice(files.heads(paths, _GLANCE), _GLANCE))


def recognise(paths: Sequence[Path]) -> Recognised | None:
    """From the starts of the files alone. None for plain tables, and for several formats at once."""
    heads = _glance(paths)
    found = native.claimed(heads)
    if len(found) != 1:
        return None
    ((chosen, own),) = found.items()
    many = f"{'at least ' * (len(heads) == _GLANCE)}{count(len(own), 'file')}"
    sentence = f"Found {chosen.name} in {many}: {listed(dict.fromkeys(head.path.name for head in own), 4)}."
    return Recognised(chosen.name, sentence, any(map(chosen.labelled, own)), any(map(chosen.has_items, own)))


def _gather(paths: Sequence[Path]) -> tuple[NativeFormat, list[Head], list[Path]]:
    """The one format of these paths, its files, and the other data files."""
    if missing := [path for path in paths if not path.exists()]:
        raise FileError(f"There is no file or folder {missing[0]}. Check the path.")
    heads = list({head.path.absolute(): head for head in files.heads(paths)}.values())
    found = native.claimed(heads)
    if not found:
        raise InputError(
            f"Nothing in {', '.join(map(str, paths)) or 'an empty list of paths'} is in a format that brings its own "
            f"questions: {', '.join(one.name for one in native.FORMATS)}. "
            "Make the study with --template or --config, and `add` the table."
        )
    if len(found) > 1:
        examples = "; ".join(f"{own[0].path} is {one.name}" for one, own in islice(found.items(), 3))
        raise InputError(f"These are of several formats: {examples}. Give the files of one at a time.")
    ((chosen, own),) = found.items()
    taken = {head.path for head in own}
    return chosen, own, [head.path for head in heads if head.path not in taken]


def _read(chosen: NativeFormat, reading: NativeRead, others: Sequence[Path]) -> Dataset:
    dataset = native.read(chosen, reading)
    if not dataset.examples:
        raise InputError(f"{reading.heads[0].path} has no items. Check that it is the right file.")
    for path in others:
        if path not in reading.used:
            reading.note(f"Left out: files that hold no items or outputs of {chosen.name}", path.name)
    return dataset


def _is_mapped(source: Source) -> bool:
    layout = source.header is not None or source.sheet or source.records or source.format or source.in_memory
    return bool(layout or source.id_column or source.columns or source.system_column or source.hidden or source.join)


def _is_plain(form: Form, source: Source, head: Head) -> bool:
    """Whether its columns are the study's own, so that it is read as any table is."""
    columns = [*head.first, *head.header]
    if any(name.partition(".")[0] in ("outputs", "gold") for name in columns):
        return True
    wanted = [field.name for field in form.fields if field.required]
    joins = source.system and find_column("id", columns)
    if not (joins or (wanted and all(find_column(name, columns) for name in wanted))):
        return False
    chosen = native.format_of(head)
    return chosen is None or chosen.is_flat


def add(file: File, sources: Sequence[Source]) -> Added | None:
    """None where the sources are plain tables, or come with a mapping of their own."""
    if not sources or any(map(_is_mapped, sources)) or len({source.system for source in sources}) > 1:
        return None
    paths = [source.path for source in sources]
    first = sources[0]
    seen = {path: native.claimed(_glance([path])) for path in paths}
    if not any(seen.values()):
        return None
    stored = settings.load(file)
    if all(path.is_file() and _is_plain(stored.form, first, Head(path, path.parent)) for path in paths):
        return None
    if plain := [path for path, found in seen.items() if not found and path.exists()]:
        raise InputError(f"{plain[0]} is not in the benchmark's format, as the other files are. Add it on its own.")
    chosen, own, others = _gather(paths)
    reading = NativeRead(own, first.system, first.encoding)
    dataset = _read(chosen, reading, others)
    if first.system and not any(one.startswith(first.system) for item in dataset.examples for one in item.outputs):
        return None  # The benchmark's rows, with a column of the user's own outputs.
    intake = native_items.NativeInput(chosen.name, reading, dataset, replace(first, system=None, joins=False))
    return intake.take(file, native_settings.form_of(dataset), "gold")


def create(path: Path, sources: Sequence[Path], *, labels_as: str, outside_media: bool, seed: int | None) -> Added:
    if labels_as not in LABELS_AS:
        raise InputError(f"Labels cannot come in as {quoted(labels_as)}. Use one of: {listed(LABELS_AS)}.")
    chosen, own, others = _gather(sources)
    reading = NativeRead(own)
    dataset = _read(chosen, reading, others)
    if not any(map(chosen.has_items, own)):
        raise InputError(f"{own[0].path} holds no items of its own. Give the {chosen.name} file of items with it.")
    form = native_settings.form_of(dataset)
    (table, guideline) = native_settings.fitted(dataset)
    with create_study.building(path, table, guideline, seed) as file:
        intake = native_items.NativeInput(
            chosen.name, reading, dataset, Source(own[0].path, outside_media=outside_media)
        )
        added = intake.take(file, form, labels_as)
    added.notices.append(native_settings.origin(dataset))
    return added


@dataclass(frozen=True, slots=True)
class Tried:
    added: Added
    settings: Mapping[str, Any]
    survey: Survey
    form: Form
    tasks: list[Task]


def tried(sources: Sequence[Path], *, labels_as: str, outside_media: bool) -> Tried:
    """What `create` would take in, and the first tasks. Nothing is kept."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trial.study"
        added = create(path, sources, labels_as=labels_as, outside_media=outside_media, seed=0)
        with closing(File.open(path, STUDY)) as file:
            chosen = settings.load(file)
            tasks = [study_preview.detached(task) for task in study_preview.first_tasks(file, chosen)]
            return Tried(added, chosen.table, study_preview.survey_study(file, chosen.form), chosen.form, tasks)
