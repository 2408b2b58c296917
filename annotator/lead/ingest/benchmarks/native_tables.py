"""Makes a study from a plain table that has a prompt with its own criteria, as HealthBench has, or with passages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from annotator.base.errors import InputError
from annotator.base.words import listed, quoted
from annotator.formats import lists, study_toml
from annotator.formats.lists import ListOf
from annotator.formats.table import table_reader
from annotator.formats.table.rows import find_column
from annotator.lead.core import settings
from annotator.lead.ingest import add_items
from annotator.lead.ingest.setup import create_study
from annotator.model.results import Added
from annotator.model.sources import OUTPUT, Source

_FIRST_ROWS = 30
_IDS = ("id", "prompt_id", "question_id", "query_id")
_PROMPTS = ("prompt", "question", "user_input", "query", "instruction", "input")
_OUTPUTS = ("output", "response", "completion")  # An `answer` is as often the key.
_SYSTEMS = ("system", "model")


class _Template(NamedTuple):
    name: str
    prompt: str  # The names of its two fields.
    entries: str


_TEMPLATES = {
    ListOf.CRITERIA: _Template("weighted-rubric", "prompt", "rubric"),
    ListOf.PASSAGES: _Template("factuality", "question", "passages"),
}


class TemplateProposal(NamedTuple):
    """A template, and how a table fills it."""

    template: str
    source: Source
    columns: Mapping[str, str]  # By the template's field.


def _first_column(names: Sequence[str], columns: Mapping[str, object]) -> str | None:
    return next(filter(None, (find_column(name, columns) for name in names)), None)


def _with_outputs(source: Source, columns: Mapping[str, object]) -> Source:
    """Return a source that also reads a column of one output a row, if the table has such."""
    output = _first_column(_OUTPUTS, columns)
    if not output:
        return source
    source = replace(source, columns={OUTPUT: output})
    if source.system:
        return source
    if system_column := _first_column(_SYSTEMS, columns):
        return replace(source, system_column=system_column)
    return replace(source, system=table_reader.stem(source.path))


def propose(source: Source) -> TemplateProposal | None:
    """Return the study that a table's lists point to, or None if it has no criteria or passages beside a prompt."""
    if not (source.path.is_file() and table_reader.is_table(source.path)):
        return None
    rows = list(islice(table_reader.read(source), _FIRST_ROWS))
    columns = {name: [row.cells.get(name) for row in rows] for row in rows for name in row.cells}
    prompt = _first_column(_PROMPTS, columns)
    kinds = {name: lists.looks_like(cells, name) for name, cells in columns.items() if name != prompt}
    for kind, template in _TEMPLATES.items():
        fitting = [name for name in kinds if kinds[name] is kind]
        if not (prompt and fitting):
            continue
        if len(fitting) > 1:
            raise InputError(
                f"{source.path} has {kind} in each of {listed(fitting)}. Make the study from the template "
                f"{template.name}, and name the column of {quoted(template.entries)} when you add the table."
            )
        fields = {template.prompt: prompt, template.entries: fitting[0]}
        mapped = replace(source, id_column=_first_column(_IDS, columns))
        return TemplateProposal(template.name, _with_outputs(mapped, columns), fields)
    return None


def create(path: Path, proposal: TemplateProposal, seed: int | None) -> Added:
    """Make the proposed study, with the table in it."""
    table, guideline, _ = study_toml.read(create_study.template_path(proposal.template))
    # Fields take their columns' names, so that more such tables can be added as they are.
    for field in table["fields"]:
        field["caption"] = field["name"].capitalize()
        field["name"] = proposal.columns[field["name"]]
    for question in table["questions"]:
        question["each"] = proposal.columns.get(question["each"], question["each"])
    with create_study.building(path, table, guideline, seed) as file:
        added = add_items.add(file, settings.load(file), [proposal.source])
    added.notices.append(f"The questions and the guideline are from the template {proposal.template}: check them.")
    return added
