"""Decides all that a release holds, and its version, before anything is written."""

import hmac
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from annotator.base.errors import InputError
from annotator.base.words import count
from annotator.lead.core import embargo, study_details
from annotator.lead.release import cautions, changes, dataset_card, guideline_files, method_sentences, parquet, review
from annotator.lead.release.guideline_files import GuidelineFiles
from annotator.lead.release.method_sentences import Story
from annotator.lead.release.redaction import Redactor
from annotator.lead.release.table_rows import Gathered
from annotator.lead.release.tables import JUDGMENTS, LABELS
from annotator.model.findings import Remedy
from annotator.model.releases import TEST, Changes, PrivateValue, Release, ReleaseOptions, Split
from annotator.model.study_details import facts_of
from annotator.store.file import File
from annotator.store.key import ledger


@dataclass(frozen=True, slots=True)
class ReleaseDraft:
    got: Gathered
    story: Story
    texts: dict[str, str]  # The card, the guideline and the changes, by path.
    files: dataset_card.Files  # The tables that the card and the Croissant metadata name.
    digest: str
    release: Release


def table_path(options: ReleaseOptions, table: str, split: str, suffix: str) -> str:
    return f"data/{table}{f'-{split}' * (len(options.shares) > 1)}{suffix}"


def _files(got: Gathered) -> dataset_card.Files:
    """No loader takes an empty file."""
    options = got.options
    suffix = ".parquet" if got.options.parquet else ".jsonl"
    found = {
        table: {one: table_path(options, table, one, suffix) for one in options.shares if got.lines.get((table, one))}
        for table in got.schema.tables
    }
    return {table: paths for table, paths in found.items() if paths}


def _splits(got: Gathered) -> Iterator[Split]:
    for name in got.options.shares:
        if held := [one for one in got.held.values() if one.split == name]:
            groups = {got.places[one.item].group or one.item for one in held}
            labels, judgments = (len(got.lines.get((table, name), ())) for table in (LABELS, JUDGMENTS))
            yield Split(name, len(held), len(groups), labels, judgments, got.options.withhold_test and name == TEST)


def _notes(got: Gathered, guideline: GuidelineFiles, private: Sequence[PrivateValue]) -> Iterator[str]:
    decisions = [value.decision for value in private]
    if masked := decisions.count(Remedy.MASK):
        yield f"Masked: {count(masked, 'piece')} of private data."
    if accepted := decisions.count(Remedy.ACCEPT):
        yield f"Not masked, since you accepted them: {count(accepted, 'piece')} of private data."
    if got.excluded:
        yield f"Left out: {count(len(got.excluded), 'excluded item')}."
    if guideline.cut:
        yield "The guideline goes out without its examples of withheld or excluded items."
    if guideline.scrubbed:
        yield "Names of raters, private data or local paths were taken out of the guideline."
    if got.media and not got.options.parquet:
        yield "The tables name media by their paths. For the Hugging Face Hub to show them, add Parquet."


def _digest(got: Gathered, texts: dict[str, str]) -> str:
    """The withheld labels count too, so that a version has one set of right answers."""
    digest = hmac.new(ledger.seed(got.file), digestmod="sha256")
    tables = (line for key in sorted(got.lines) for line in got.lines[key])
    for text in chain(tables, got.secret, texts.values()):
        digest.update(text.encode())
    return digest.hexdigest()


def draft(file: File, options: ReleaseOptions) -> ReleaseDraft:
    if embargo.is_sealed(file):
        raise InputError(
            "A release gives results by system, which are hidden until the study is closed. Close it, or look early, "
            "which the report lists."
        )
    if options.parquet:
        parquet.require()
    redactor = Redactor(file)
    drafted = _draft(file, options, redactor)
    if redactor.seen.keys() - redactor.finder.known:
        # A secret that was first met in a note may have a bare copy in a text that was read before it.
        drafted = _draft(file, options, Redactor(file, redactor.seen))
    return drafted


def _draft(file: File, options: ReleaseOptions, redactor: Redactor) -> ReleaseDraft:
    got = Gathered(file, options, redactor)
    if not got.held:
        raise InputError(f"{file.path} has no item to release. Add items, or take excluded ones back in.")
    hidden = [*got.excluded, *(one.item for one in got.held.values() if one.withheld)]
    guideline = guideline_files.of(file, hidden, redactor, got.medium)
    facts = facts_of(study_details.facts(file))
    told = method_sentences.tell(got, facts)
    files = _files(got)
    splits = tuple(_splits(got))
    versions = {one.version: one for one in changes.written(file)}

    def as_version(number: int) -> tuple[Changes | None, dict[str, str], str]:
        changed = changes.since(got, versions.get(number - 1))
        texts = {"README.md": dataset_card.write(got, told, files, splits, number, changed), **guideline.files}
        if changed:
            texts["changes.json"] = changes.as_json(got, changed)
        return changed, texts, _digest(got, texts)

    # It is the last version again if it would have that one's bytes, its list of changes included.
    last = version = max(versions, default=0)
    if not last or (made := as_version(last))[2] != versions[last].digest:
        version = last + 1
        made = as_version(version)
    changed, texts, digest = made
    private = review.private_values(redactor)
    warnings = cautions.find(got, guideline, facts, private)
    notes = tuple(_notes(got, guideline, private))
    release = Release(version, version > last, splits, len(got.media), warnings, changed, notes, private)
    return ReleaseDraft(got, told, texts, files, digest, release)
