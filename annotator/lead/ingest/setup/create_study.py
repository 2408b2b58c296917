"""Makes a study's file from settings or a template, and changes its settings later."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from annotator.base.bundled import templates
from annotator.base.errors import FileError, InputError
from annotator.base.files import PathLike
from annotator.base.words import quoted, suggestion
from annotator.formats import study_toml
from annotator.lead.assignment import assign_tasks, suggestions
from annotator.lead.checks.apply_remedy import guard_marks
from annotator.lead.checks.guideline import without_leftovers
from annotator.lead.core import settings
from annotator.lead.core.guideline import guidelines
from annotator.lead.core.settings import Settings
from annotator.lead.ingest.setup import change_labels, part_changes
from annotator.model.tasks import random_id
from annotator.model.values import to_json
from annotator.questions import form_changes
from annotator.questions.form_changes import Configured
from annotator.questions.label_edits import LabelEdits
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import ledger, protocol, units
from annotator.store.schema import STUDY

Config = PathLike | Mapping[str, Any]


def template_path(name: str) -> Path:
    """Return the file of a bundled template."""
    known = templates()
    if name not in known:
        raise InputError(f"There is no template {quoted(name)}. {suggestion(name, known)}")
    return known[name]


def template_settings(name: str) -> dict[str, Any]:
    """Return the table of settings in a bundled template."""
    return study_toml.read(template_path(name))[0]


@dataclass(frozen=True)
class _Configuration:
    settings: Settings
    guideline: str | None
    folder: Path | None  # Of the guideline's media.
    place: str


def _read_configuration(config: Config, guideline: str | None) -> _Configuration:
    """Read and check settings from a file or a mapping. A `guideline` that is passed replaces the one they name."""
    if isinstance(config, Mapping):
        if "guideline" in config:
            raise InputError("Settings from Python name no file. Give the Markdown itself, as guideline=….")
        try:
            table = json.loads(to_json(dict(config)).encode())
        except (TypeError, ValueError) as error:
            raise InputError(f"The settings hold something that study.toml could not: {error}.") from None
        named_guideline = None
        folder = None
        place = settings.UNNAMED
    else:
        table, named_guideline, folder = study_toml.read(Path(config))
        place = str(config)
    return _Configuration(
        settings.read(table, place), named_guideline if guideline is None else guideline, folder, place
    )


@contextmanager
def building(path: Path, config: Config, guideline: str | None, seed: int | None) -> Iterator[File]:
    """Give a new study to fill, which appears at `path` when the block succeeds."""
    new = _read_configuration(config, guideline)
    if path.exists():
        raise FileError(f"{path} exists already. Choose another name for the new study.")
    with File.create(path, STUDY) as file:
        open_half.set_meta(file, "study", random_id())
        ledger.store_seed(file, seed)
        fitted, text = without_leftovers(file, new.settings, new.guideline)
        settings.save(file, fitted)
        guidelines.publish(file, text or "", new.folder)
        yield file


def _record_changes(file: File, old: Settings, new: Settings) -> Configured:
    """Enter in the history how the questions of a running study change."""
    changes = form_changes.between(old.form.questions, new.form.questions) if units.begun(file) else []
    if changes:
        detail = [asdict(change) for change in changes]
        ledger.record(file, "change_questions", changes=detail, judgments=protocol.judged(file))
    return Configured(tuple(changes))


def change(file: File, config: Config | None, guideline: str | None, edits: LabelEdits) -> Configured:
    """Replace a study's settings or edit their labels, and publish a guideline if there is one.

    Unsent tasks are drawn anew if need be.
    """
    with file.writing():
        old = settings.load(file)
        new = _read_configuration(old.table if config is None else config, guideline)
        if edits:
            table = change_labels.edited(new.settings.table, old.form, edits)
            new = replace(new, settings=settings.read(table, new.place))
        fitted, text = without_leftovers(file, new.settings, new.guideline)
        new = replace(new, settings=fitted, guideline=text)
        settings.check_change(file, new.settings, new.place)
        part_changes.check(file, old.form, new.settings.form, new.place)
        guard_marks(file, {name: question.mark_unit for name, question in new.settings.form.questions.items()})
        configured = _record_changes(file, old, new.settings)
        settings.save(file, new.settings)
        part_changes.split_again(file, old.form, new.settings.form)
        if units.any_tasks(file) and not units.begun(file) and settings.needs_new_tasks(old, new.settings):
            units.clear(file)
            # Where the team is too small for the new plan, nothing is out, and the next `assign` says why.
            with suppress(InputError):
                assign_tasks.assign(file, None, rebalance=False)
        elif old.plan.suggestions or new.settings.plan.suggestions:
            suggestions.refresh(file, new.settings)
        if new.guideline is not None:
            guidelines.publish(file, new.guideline, new.folder)
    return configured
