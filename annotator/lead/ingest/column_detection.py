"""Guesses what the columns of data files are for, and turns the roles that the user settles on into sources."""

import re
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from statistics import fmean
from typing import Any

from annotator.formats.table import parallel_files, table_reader
from annotator.formats.table.rows import plain_name
from annotator.lead.ingest.source_options import without_shared_parts
from annotator.model.settings import Kind
from annotator.model.sources import (
    FIELD,
    ID,
    OUTPUT,
    OWN_OUTPUT,
    SYSTEM,
    Batch,
    Join,
    SampleOptions,
    Source,
    SourceColumn,
    TableFile,
)
from annotator.questions.form import Form
from annotator.questions.form_reader import RESERVED

_IDS = (
    "id",
    "itemid",
    "questionid",
    "qid",
    "promptid",
    "taskid",
    "uniqueid",
    "uid",
    "idx",
    "docid",
    "exampleid",
    "segid",
)
_SYSTEMS = ("system", "model", "modelid", "modelname", "systemname", "systemid", "generator")
_SHOWN = re.compile(
    r"(prompt|question|instruction|input|query|problem|context|passage|source|src|text|sentence|premise|hypothesis|claim|turns|messages|conversation|document|article|review|body|content|comment|tweet)\d?"
)
_OUTPUTS = re.compile(
    r"output|response|answer|completion|generation|prediction|translation|solution|summary|reply|turns|conversation|hyp"
)
# Answers that raters must not be shown, and remarks on outputs.
_KEYS = re.compile(
    r"gold|correct|best|truth|target|label|reference|expected|canonical|chosen|rejected|winner|score|judg|rationale"
    r"|explanation|(?<![a-z])(ref|gt|mask)(?![a-z])"
)
_KEY_FILES = re.compile(r"gold|truth|reference|judg")
_BARE_KEYS = ("answer", "answers", "solution")  # Beside another output, these are the benchmark's own.
_MODELS = re.compile(
    r"gpt|claude|llama|gemini|gemma|mi[sx]tral|qwen|vicuna|alpaca|deepseek|grok|falcon|olmo|baseline"
    r"|(?<![a-z])(phi|o)\W?\d|^(model|system)(?!.?(prompt|message))\W?\w|\d+b(?![a-z])"
)
_MEDIA = re.compile(
    r"(input|source|src)?(image|img|picture|photo|audio|clip|wav|sound|file|)(file)?(path|name|url)?\d?"
)
_WRAPPERS = ("doc", "data", "item", "example", "input", "inputs")
_ROW_IDS = ("id", "uid", "idx")


def _plain(column: SourceColumn) -> str:
    """Its name, without a key that only wraps the item."""
    wrapper, _, rest = column.name.partition(".")
    return plain_name(rest if rest and wrapper in _WRAPPERS else column.name)


def _says(pattern: re.Pattern[str], column: SourceColumn) -> bool:
    return bool(pattern.search(column.name.lower()))


def _is_usual_field(column: SourceColumn) -> bool:
    return bool((_MEDIA if column.kind.is_media else _SHOWN).fullmatch(_plain(column)))


def _length(column: SourceColumn) -> float:
    return fmean(map(len, column.examples))


def _named(batch: Batch, names: Sequence[str]) -> list[SourceColumn]:
    return [column for name in names for column in batch.columns if plain_name(column.name) == name]


def field_name(column: str) -> str:
    name = "".join(filter(str.isprintable, column)).strip() or "text"
    return f"shown_{name}" if name.split(".")[0] in RESERVED else name


def _outputs(batch: Batch, roles: dict[str, str], *, joined: bool) -> dict[str, str]:
    free = [one for one in batch.columns if one.name not in roles]
    if native := [one.name for one in free if one.name.partition(".")[0] == "outputs"]:
        return dict.fromkeys(native, OWN_OUTPUT)
    free = [one for one in free if not _says(_KEYS, one) and not _plain(one).endswith("id")]
    system = next(iter(_named(batch, _SYSTEMS)), None)
    free = [one for one in free if one is not system]
    if batch.per_system and not parallel_files.SOURCE.search(batch.paths[0].name):
        files = [one for one in free if one.kind.is_media] or [one for one in free if one.name == "text"]
        return {one.name: OUTPUT for one in files[:1]}
    if not system and not joined and len(batch.paths) == 1:
        wide = [
            one
            for one in free
            if one.is_content and not _is_usual_field(one) and _plain(one) not in _BARE_KEYS
            if _says(_OUTPUTS, one) or _says(_MODELS, one) or one.kind.is_media
        ]
        media = [one for one in wide if one.kind.is_media]
        wide = media if len(media) > 1 else [one for one in wide if one not in media]
        return dict.fromkeys((one.name for one in wide), OWN_OUTPUT) if len(wide) > 1 else {}
    fields = [one for one in free if _is_usual_field(one)]
    # Of a row with its system, an audio clip is what was made, and a lone chat holds the answers as well.
    made = [one for one in fields if one.kind is Kind.AUDIO or (one.kind is Kind.CHAT and len(fields) == 1)]
    others = free if joined else [one for one in free if one not in fields]
    named = [one for one in others if _says(_OUTPUTS, one)]
    candidates = (
        [one for one in others if _is_just_output(one)]
        or [one for one in named if _plain(one) not in _BARE_KEYS and one.is_content]
        or [one for one in named if _plain(one) in _BARE_KEYS]
        or made
        or [one for one in others if one.is_content or _is_lines(batch)]
    )
    return ({system.name: SYSTEM} if system else {}) | {max(candidates, key=_length).name: OUTPUT} if candidates else {}


def _is_just_output(column: SourceColumn) -> bool:
    return _plain(column).removeprefix("model") in ("output", "response", "completion", "prediction", "generation")


def _repeats(column: SourceColumn) -> bool:
    return len(set(column.examples)) < len(column.examples)


def _id(batch: Batch, batches: Sequence[Batch]) -> dict[str, str]:
    """The id that the most files share. In a file alone it must tell the rows apart, unless they name systems."""
    usual = _named(batch, _IDS)
    if not _named(batch, _SYSTEMS):
        usual = [one for one in usual if not _repeats(one)]
    elif len(batches) == 1:
        # A plain `id` may number the rows, and would then part an item's outputs.
        fields = [one for one in batch.columns if _is_usual_field(one)]
        spans = len(batch.paths) == 1 and bool(fields) and all(map(_repeats, fields))
        usual = [one for one in usual if _repeats(one) or not (spans and _plain(one) in _ROW_IDS)]
        usual.sort(key=lambda one: _plain(one) in _ROW_IDS)
    usual.sort(key=lambda one: -sum(bool(_named(other, [plain_name(one.name)])) for other in batches))
    return {usual[0].name: ID} if usual else {}


def _shown(batch: Batch, roles: dict[str, str]) -> list[SourceColumn]:
    """Where no name is usual, the first running text that could be no key, output or system's."""
    free = [one for one in batch.columns if one.name not in roles and any(one.examples) and not _says(_KEYS, one)]
    safe = [one for one in free if one.is_content and not _says(_OUTPUTS, one) and not _says(_MODELS, one)]
    media = [one for one in safe if one.kind.is_media]
    usual = [one for one in free if _is_usual_field(one) or [one] == media]
    texts = [one for one in usual if not one.kind.is_media]
    # A `source` beside a question says where it came from.
    usual = [
        one
        for one in usual
        if one.kind.is_media or _plain(one) not in ("source", "src") or (len(texts) == 1 and one.is_content)
    ]
    if usual or OUTPUT in roles.values():
        return usual
    stems = {one.name: re.sub(r"\d", "", one.name) for one in safe if not one.kind.is_media}
    return [one for one in safe if one.name in stems and stems[one.name] == next(iter(stems.values()))]


def _holds_keys(batch: Batch, batches: Sequence[Batch]) -> bool:
    """Whether its file or its own folder is named for gold answers or judges, beside data that is not."""

    def named(one: Batch) -> bool:
        folder = one.paths[0].absolute().parent
        own = not any(other.paths[0].absolute().is_relative_to(folder) for other in batches if other is not one)
        return bool(own and _KEY_FILES.search(folder.name.lower())) or all(
            _KEY_FILES.search(path.stem.lower()) for path in one.paths
        )

    return named(batch) and not all(map(named, batches))


def _holds_items(batches: Sequence[Batch]) -> Batch | None:
    """Among several batches, the one file of items that the outputs in the others are joined to."""
    plain = [one for one in batches if len(one.paths) == 1 and not _named(one, _SYSTEMS) and _id(one, batches)]
    showing = [one for one in plain if _shown(one, _id(one, batches))]
    if not showing:  # Without ids, the others must look like nothing but outputs.
        others = [one for one in batches if not _holds_outputs(one)]
        showing = [one for one in others if len(others) == len(one.paths) == 1 and _shown(one, {})]
    return min(showing, key=_holds_outputs) if showing and len(batches) > 1 else None


def _is_lines(batch: Batch) -> bool:
    return table_reader.format_of(TableFile(batch.paths[0], **batch.how)) == "txt"


def _holds_outputs(batch: Batch) -> bool:
    if _is_lines(batch):
        return not parallel_files.SOURCE.search(batch.paths[0].stem)
    return batch.per_system or any(
        _says(_OUTPUTS, one) and not (_says(_KEYS, one) or _is_usual_field(one))
        for one in batch.columns
        if len(batch.paths) > 1 or _plain(one) not in _BARE_KEYS
    )


def _repeated(batch: Batch, main: Batch, batches: Sequence[Batch]) -> dict[str, str]:
    """The columns in which a file of outputs repeats the items' fields, under any name."""
    return {
        one.name: FIELD + field_name(field.name)
        for field in _shown(main, _id(main, batches))
        for one in batch.columns
        if not (field.kind.is_media or _is_lines(batch) or _says(_OUTPUTS, one))
        if _plain(one) == _plain(field) or (one.is_content and one.examples[0] in field.examples)
    }


def guess(batches: Sequence[Batch], *, outputs: bool) -> list[Batch]:
    """Roles for a new study, in which any column can become a field."""
    guessed = [replace(one, roles={}) for one in batches if _holds_keys(one, batches)]
    batches = [one for one in batches if not _holds_keys(one, batches)]
    main = _holds_items(batches)
    for batch in batches:
        roles = _id(batch, batches)
        joined = main is not None and batch is not main and outputs
        if main and joined and not (roles and _id(main, batches)) and _holds_outputs(batch):
            roles = roles if batch.per_system else _repeated(batch, main, batches)
            roles |= _outputs(batch, roles, joined=True)
        elif outputs and (roles or not joined):
            roles |= _outputs(batch, roles, joined=joined)
        if not joined:
            roles |= {one.name: FIELD + field_name(one.name) for one in _shown(batch, roles)}
        guessed.append(replace(batch, roles=roles))
    return sorted(guessed, key=lambda batch: (not batch.having(FIELD), not batch.roles))


def guess_for(form: Form, batches: Sequence[Batch]) -> list[Batch]:
    """Roles for a study that has its fields."""
    guessed = [replace(one, roles={}) for one in batches if _holds_keys(one, batches)]
    batches = [one for one in batches if not _holds_keys(one, batches)]
    for batch in batches:
        roles = _id(batch, batches)
        if form.outputs and (batch.per_system or _is_lines(batch)) and _holds_outputs(batch):
            guessed.append(replace(batch, roles=roles | _outputs(batch, roles, joined=True)))
            continue
        roles |= {
            one.name: FIELD + field.name for field in form.fields for one in _named(batch, [plain_name(field.name)])
        }
        lacking = [field for field in form.fields if FIELD + field.name not in roles.values()]
        if form.outputs:
            bare = len(lacking) == len(form.fields) and not _shown(batch, roles | {"": OUTPUT})
            roles |= _outputs(batch, roles, joined=bare) or _outputs(
                batch, roles, joined=any(map(_is_just_output, batch.columns))
            )
        for field in lacking:
            fitting = (
                one
                for one in _shown(batch, roles)
                if one.kind is field.kind or not (one.kind.is_media or field.kind.is_media or one.kind is Kind.CHAT)
            )
            if column := next(fitting, None):
                roles[column.name] = FIELD + field.name
        guessed.append(replace(batch, roles=roles))
    return sorted(guessed, key=lambda batch: (not batch.having(FIELD), not batch.roles))


def _output_kind(batches: Sequence[Batch]) -> Kind | None:
    return next((one.kind for batch in batches for one in (*batch.having(OUTPUT), *batch.having(OWN_OUTPUT))), None)


def template_for(batches: Sequence[Batch]) -> str:
    guessed = guess(batches, outputs=True)
    if kind := _output_kind(guessed):
        return "listening-test" if kind is Kind.AUDIO else "pairwise-preference"
    kinds = {one.kind for batch in guessed for one in batch.having(FIELD)}
    if Kind.IMAGE in kinds:
        return "image-label"
    if Kind.AUDIO in kinds:
        return "transcription" if len(kinds) == 1 else "clip-validation"
    return "text-label" if batches else "pairwise-preference"


def adapted(settings: dict[str, Any], batches: Sequence[Batch]) -> dict[str, Any]:
    """The settings with the data's own fields and media. What was set for a field that stays is kept."""
    table = deepcopy(settings)
    had = {field["name"]: field for field in table.get("fields", [])}
    shown = {batch.roles[one.name].removeprefix(FIELD): one for batch in batches for one in batch.having(FIELD)}
    table["fields"] = []
    for name, column in shown.items():
        field = {"name": name, "kind": column.kind.value} | had.get(name, {})
        if column.kind.is_media or column.kind is Kind.CHAT:
            field["kind"] = column.kind.value
        if plain_name(name) in ("turns", "messages"):
            field.setdefault("caption", "Prompt")
        table["fields"].append(field | ({} if all(column.examples) else {"required": False}))
    if kind := _output_kind(batches):
        outputs = table.setdefault("outputs", {"show": "one"})
        if kind not in (Kind.TEXT, Kind.MARKDOWN) or outputs.get("kind") not in (Kind.TEXT, Kind.MARKDOWN, Kind.CODE):
            outputs["kind"] = (Kind.MARKDOWN if kind is Kind.TEXT else kind).value
    return table


def _makes_items(batch: Batch) -> bool:
    return bool(batch.having(FIELD)) and not batch.having(OUTPUT)


def _join_of(batch: Batch, batches: Sequence[Batch], *, has_items: bool) -> Join | None:
    """How a file of outputs finds items that are elsewhere, where it has no ids to do so."""
    if not batch.having(OUTPUT) or batch.having(ID):
        return None
    if batch.having(FIELD):
        return Join.TEXT if any(map(_makes_items, batches)) or (has_items and not batch.having(SYSTEM)) else None
    elsewhere = has_items or any(one.having(FIELD) for one in batches)
    return Join.LINE if elsewhere and not batch.having(SYSTEM) else None


def sources(
    batches: Sequence[Batch],
    *,
    join: Join | None = None,
    sample: SampleOptions | None = None,
    skip_bad: bool = False,
    has_items: bool = False,
) -> list[Source]:
    """Files with fields come first, so that outputs find their items. A file with nothing to show is left out.

    `has_items` says that they go into a study with items, which outputs can join too.
    """
    found = []
    stems = Counter(table_reader.stem(path) for batch in batches if batch.having(OUTPUT) for path in batch.paths)
    any_fields = has_items or any(batch.having(FIELD) for batch in batches)
    for batch in sorted(batches, key=lambda batch: (not batch.having(FIELD), not _makes_items(batch))):
        by_role = {role: name for name, role in batch.roles.items()}
        columns = {
            role.removeprefix(FIELD): name for role, name in by_role.items() if role.startswith(FIELD) or role == OUTPUT
        }
        own = [one.name for one in batch.having(OWN_OUTPUT)]
        foreign = [name for name in own if name.partition(".")[0] != "outputs"]
        columns |= {
            f"outputs.{system}": name for system, name in zip(without_shared_parts(foreign), foreign, strict=True)
        }
        # Gold is never shown, and has no role to choose.
        unused = (one.name for one in batch.columns if one.name not in batch.roles)
        hidden = frozenset(
            name for name in unused if plain_name(name).split(".")[0] not in ("gold", "suggestions", "emptyoutputs")
        )
        guessed = _join_of(batch, batches, has_items=has_items)
        joins = bool(guessed) or (any_fields and not batch.having(FIELD))
        names = dict(zip(batch.paths, without_shared_parts(list(map(table_reader.stem, batch.paths))), strict=True))
        for path in batch.paths if columns or own else ():
            system_column = by_role.get(SYSTEM) if OUTPUT in by_role else None
            system = None
            if OUTPUT in by_role and not system_column:
                system = path.absolute().parent.name if stems[table_reader.stem(path)] > 1 else names[path]
            source = Source(path, by_role.get(ID), columns, system, system_column, joins, hidden=hidden, **batch.how)
            found.append(replace(source, join=(join or guessed) if joins else None, sample=sample, skip_bad=skip_bad))
    return found
