"""Takes in a benchmark, or another tool's project, in its own format."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from annotator.base.errors import FileError, InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import count, listed, quoted
from annotator.formats import native
from annotator.formats.native import files
from annotator.formats.native.base import Dataset, NativeFormat, NativeRead
from annotator.formats.native.files import Head
from annotator.formats.native.messages import RUN_KEYS
from annotator.formats.table.folder import refuse_videos
from annotator.formats.table.rows import find_column
from annotator.lead.core import settings
from annotator.media import video
from annotator.model.native import LABELS_AS, Recognised
from annotator.model.results import Added
from annotator.model.settings import Kind
from annotator.model.sources import Source, Survey
from annotator.model.tasks import Task
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.schema import STUDY

AGENT_TEMPLATES = ("agent-success", "agent-comparison", "step-review")
_GLANCE = 200  # The most folders and files that recognising looks at.


def _glance(paths: Sequence[Path]) -> list[Head]:
    return list(islice(files.heads(paths, _GLANCE), _GLANCE))


def recognise(paths: Sequence[Path]) -> Recognised | None:
    """Recognise a format from the starts of its files. Return None for plain tables, and for several formats."""
    heads = _glance(paths)
    claimed = native.claimed(heads)
    if len(claimed) != 1:
        return None
    ((native_format, format_files),) = claimed.items()
    many = count(len(format_files), "file")
    if len(heads) == _GLANCE:
        many = f"at least {many}"
    sentence = (
        f"Found {native_format.name} in {many}: {listed(dict.fromkeys(head.path.name for head in format_files), 4)}."
    )
    return Recognised(
        name=native_format.name,
        found=sentence,
        has_labels=any(map(native_format.labelled, format_files)),
        makes_study=any(map(native_format.has_items, format_files)),
    )


def are_agent_logs(paths: Sequence[Path]) -> bool:
    """Tell whether the paths are in one format, which can hold agents' runs."""
    claimed = native.claimed(_glance(paths))
    return len(claimed) == 1 and all(native_format.runs for native_format in claimed)


def _gather(paths: Sequence[Path]) -> tuple[NativeFormat, list[Head], list[Path]]:
    """Return the one format of these paths, its files, and the other data files."""
    if missing := [path for path in paths if not path.exists()]:
        raise FileError(f"There is no file or folder {missing[0]}. Check the path.")
    heads = list({head.path.absolute(): head for head in files.heads(paths)}.values())
    claimed = native.claimed(heads)
    if not claimed:
        for path in paths:
            video.refuse_by_name(path)
            refuse_videos(path)
        places = ", ".join(map(str, paths)) or "an empty list of paths"
        names = ", ".join(candidate.name for candidate in native.FORMATS)
        cure = Cure(
            "Make the study with --template or --config, and `add` the table. "
            "A table also brings its questions if it has a `prompt` with a list named `rubric` or `passages`.",
            window="Make the study from a template, and add the table.",
        )
        raise InputError(
            Message("Nothing in {0} is in a format that brings its own questions: {1}. {2}", places, names, cure)
        )
    if len(claimed) > 1:
        examples = "; ".join(
            f"{format_files[0].path} is {candidate.name}" for candidate, format_files in islice(claimed.items(), 3)
        )
        raise InputError(f"These are of several formats: {examples}. Give the files of one at a time.")
    ((native_format, format_files),) = claimed.items()
    taken = {head.path for head in format_files}
    return native_format, format_files, [head.path for head in heads if head.path not in taken]


def _read(native_format: NativeFormat, reading: NativeRead, others: Sequence[Path]) -> Dataset:
    dataset = native.read(native_format, reading)
    if not dataset.examples:
        raise InputError(f"{reading.heads[0].path} has no items. Check that it is the right file.")
    for path in others:
        if path not in reading.used:
            reading.note(f"Left out: files that hold no items or outputs of {native_format.name}", path.name)
    return dataset


def _is_mapped(source: Source) -> bool:
    """Tell whether the user said how to read a source."""
    layout = source.header is not None or source.sheet or source.records or source.format or source.in_memory
    return bool(layout or source.id_column or source.columns or source.system_column or source.hidden or source.join)


def _is_plain(form: Form, source: Source, head: Head) -> bool:
    """Tell whether a file's columns are the study's own, so that it is read as any table is."""
    columns = [*head.first, *head.header]
    if any(name.partition(".")[0] in ("outputs", "gold") for name in columns):
        return True
    from annotator.lead.ingest.benchmarks import native_runs

    native_format = native.format_of(head)
    shows_messages = any(field.name == "messages" for field in form.fields)
    if native_format and native_format.runs and native_runs.takes_agent_runs(form) and not shows_messages:
        return False
    wanted = [field.name for field in form.fields if field.required]
    joins = source.system and find_column("id", columns)
    if not (joins or (wanted and all(find_column(name, columns) for name in wanted))):
        return False
    return native_format is None or native_format.is_flat


def add(file: File, sources: Sequence[Source]) -> Added | None:
    """Add files in a native format to a study. Return None for plain tables, and for sources with a mapping."""
    if not sources or any(map(_is_mapped, sources)) or len({source.system for source in sources}) > 1:
        return None
    paths = [source.path for source in sources]
    first = sources[0]
    seen = {path: native.claimed(_glance([path])) for path in paths}
    if not any(seen.values()):
        return None
    are_agent_logs = all(native_format.runs for claimed in seen.values() for native_format in claimed)
    if first.run_column and not (are_agent_logs and first.run_column in RUN_KEYS):  # Logs name those runs anyway.
        return None
    stored = settings.load(file)
    if all(path.is_file() and _is_plain(stored.form, first, Head(path, path.parent)) for path in paths):
        return None
    if plain := [path for path, claimed in seen.items() if not claimed and path.exists()]:
        raise InputError(f"{plain[0]} is not in the benchmark's format, as the other files are. Add it on its own.")
    native_format, format_files, others = _gather(paths)
    reading = NativeRead(format_files, first.system, first.encoding, first.outside_media)
    if native_format.runs:
        from annotator.lead.ingest.benchmarks import native_runs

        reading.known_tasks = native_runs.known_tasks(file, stored.form)
        reading.has_chat_field = any(field.kind is Kind.CHAT for field in stored.form.fields)
    dataset = _read(native_format, reading, others)
    systems = (system for item in dataset.examples for system in item.outputs)
    if first.system and not any(system.startswith(first.system) for system in systems):
        return None  # The benchmark's rows, with a column of the user's own outputs.
    from annotator.lead.ingest.benchmarks import native_items, native_settings

    native_input = native_items.NativeInput(
        native_format.name, reading, dataset, replace(first, system=None, run_column=None, joins=False)
    )
    return native_input.take(file, native_settings.form_of(dataset), "gold")


def create(
    path: Path,
    sources: Sequence[Path],
    *,
    labels_as: str,
    outside_media: bool,
    seed: int | None,
    encoding: str | None = None,
    system: str | None = None,
    template: str | None = None,
) -> Added:
    """Make a study from files in a native format, with the questions and the guideline that fit them."""
    if labels_as not in LABELS_AS:
        raise InputError(f"Labels cannot come in as {quoted(labels_as)}. Use one of: {listed(LABELS_AS)}.")
    if len(sources) == 1 and not native.claimed(_glance(sources)):
        from annotator.lead.ingest.benchmarks import native_tables

        table_source = Source(sources[0], encoding=encoding, system=system, outside_media=outside_media)
        if proposal := native_tables.propose(table_source):
            return native_tables.create(path, proposal, seed)
    from annotator.lead.ingest.benchmarks import native_items, native_settings
    from annotator.lead.ingest.setup import create_study

    native_format, format_files, others = _gather(sources)
    reading = NativeRead(format_files, system, encoding, outside_media)
    if template and native_format.runs:
        reading.known_tasks = {}  # Chats without tools are then runs too, as they are when added to such a study.
    dataset = _read(native_format, reading, others)
    if not any(map(native_format.has_items, format_files)):
        raise InputError(
            f"{format_files[0].path} holds no items of its own. Give the {native_format.name} file of items with it."
        )
    if system and not any(name.startswith(system) for item in dataset.examples for name in item.outputs):
        cure = Cure("Leave out --system.", window="Clear the system's name.")
        raise InputError(Message("{0} holds no outputs that can be given a name. {1}", format_files[0].path, cure))
    if template:
        if not dataset.has_agent_runs or template not in AGENT_TEMPLATES:
            raise InputError(f"Only agents' logs take a template, one of: {listed(AGENT_TEMPLATES)}. Leave it out.")
        dataset = replace(dataset, template=template)
    form = native_settings.form_of(dataset)
    table, guideline = native_settings.fitted(dataset)
    with create_study.building(path, table, guideline, seed) as file:
        source = Source(format_files[0].path, outside_media=outside_media)
        native_input = native_items.NativeInput(native_format.name, reading, dataset, source)
        added = native_input.take(file, form, labels_as)
    added.notices.append(native_settings.origin(dataset))
    return added


@dataclass(frozen=True, slots=True)
class Tried:
    """What a study made from native files would hold."""

    added: Added
    settings: Mapping[str, Any]
    survey: Survey
    form: Form
    tasks: list[Task]

    @property
    def has_agent_runs(self) -> bool:
        from annotator.lead.ingest.benchmarks import native_runs

        return native_runs.takes_agent_runs(self.form)


def tried(
    sources: Sequence[Path],
    *,
    labels_as: str,
    outside_media: bool,
    encoding: str | None = None,
    system: str | None = None,
    template: str | None = None,
) -> Tried:
    """Return what `create` would take in, and the first tasks. Nothing is kept."""
    from annotator.lead.ingest.setup import study_preview

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trial.study"
        added = create(
            path,
            sources,
            labels_as=labels_as,
            outside_media=outside_media,
            seed=0,
            encoding=encoding,
            system=system,
            template=template,
        )
        with closing(File.open(path, STUDY)) as file:
            study_settings = settings.load(file)
            tasks = [study_preview.detached(task) for task in study_preview.first_tasks(file, study_settings)]
            return Tried(
                added,
                study_settings.table,
                study_preview.survey_study(file, study_settings.form),
                study_settings.form,
                tasks,
            )
