"""Decides all that a release holds, and its version, before anything is written."""

import hmac
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from annotator.base.errors import InputError
from annotator.base.progress import in_bulk
from annotator.base.words import count
from annotator.lead.core import embargo, study_details
from annotator.lead.release import cautions, changes, dataset_card, guideline_files, method_sentences, parquet, review
from annotator.lead.release.guideline_files import GuidelineFiles
from annotator.lead.release.method_sentences import MethodsText
from annotator.lead.release.redaction import Redactor
from annotator.lead.release.release_content import ReleaseContent
from annotator.lead.release.tables import JUDGMENTS, LABELS
from annotator.model.findings import Remedy
from annotator.model.releases import TEST, Changes, PrivateValue, Release, ReleaseOptions, Split
from annotator.model.study_details import facts_of
from annotator.store.file import File
from annotator.store.key import ledger


@dataclass(frozen=True, slots=True)
class ReleaseDraft:
    """All that a release will hold, ready to be written."""

    content: ReleaseContent
    methods: MethodsText
    texts: dict[str, str]  # The card, the guideline and the changes, by path.
    files: dataset_card.Files  # The tables that the card and the Croissant metadata name.
    digest: str
    release: Release


def table_path(options: ReleaseOptions, table: str, split: str, suffix: str) -> str:
    """Return the path of a table's file inside a release. It names the split only if there are several."""
    if len(options.shares) > 1:
        return f"data/{table}-{split}{suffix}"
    return f"data/{table}{suffix}"


def _table_files(content: ReleaseContent) -> dataset_card.Files:
    """Return the paths of the tables that have rows, since no loader takes an empty file."""
    options = content.options
    suffix = ".parquet" if options.parquet else ".jsonl"
    files = {}
    for table in content.schema.tables:
        splits = [split for split in options.shares if content.lines.get((table, split))]
        if splits:
            files[table] = {split: table_path(options, table, split, suffix) for split in splits}
    return files


def _splits(content: ReleaseContent) -> Iterator[Split]:
    for name in content.options.shares:
        rows = [row for row in content.item_rows.values() if row.split == name]
        if rows:
            yield Split(
                name=name,
                items=len(rows),
                groups=len({content.assignments[row.item].group or row.item for row in rows}),
                labels=len(content.lines.get((LABELS, name), ())),
                judgments=len(content.lines.get((JUDGMENTS, name), ())),
                withheld=content.options.withhold_test and name == TEST,
            )


def _notes(content: ReleaseContent, guideline: GuidelineFiles, private: Sequence[PrivateValue]) -> Iterator[str]:
    decisions = [value.decision for value in private]
    if masked := decisions.count(Remedy.MASK):
        yield f"Masked: {count(masked, 'piece')} of private data."
    if accepted := decisions.count(Remedy.ACCEPT):
        yield f"Not masked, since you accepted them: {count(accepted, 'piece')} of private data."
    if content.excluded:
        yield f"Left out: {count(len(content.excluded), 'excluded item')}."
    if not content.options.list_keys and content.lacks_extra_keys:
        yield "Left out: the other keys of the lists' entries, which raters did not see."
    if guideline.cut:
        yield "The guideline goes out without its examples of withheld or excluded items."
    if guideline.scrubbed:
        yield "Names of raters, private data or local paths were taken out of the guideline."
    if content.media and content.form.has_media and not content.options.parquet:
        yield "The tables name media by their paths. For the Hugging Face Hub to show them, add Parquet."


def _digest(content: ReleaseContent, texts: dict[str, str]) -> str:
    """Return a keyed hash of the release. The withheld labels count too, so that a version has one set of answers."""
    digest = hmac.new(ledger.seed(content.file), digestmod="sha256")
    for lines in (*(content.lines[key] for key in sorted(content.lines)), content.withheld_lines):
        for chunk in lines.encoded():
            digest.update(chunk)
    for text in texts.values():
        digest.update(text.encode())
    return digest.hexdigest()


def draft(file: File, options: ReleaseOptions) -> ReleaseDraft:
    """Work out the release that the study would give now. Nothing is written."""
    if embargo.is_embargoed(file):
        raise InputError(
            "A release gives results by system, which are hidden until the study is closed. Close it, or look early, "
            "which the report lists."
        )
    if options.parquet:
        parquet.require()
    with in_bulk():
        redactor = Redactor(file)
        drafted = _draft(file, options, redactor)
        if redactor.seen.keys() - redactor.finder.known:
            # A secret that was first met in a note may have a bare copy in a text that was read before it.
            drafted = _draft(file, options, Redactor(file, redactor.seen))
    return drafted


def _draft(file: File, options: ReleaseOptions, redactor: Redactor) -> ReleaseDraft:
    content = ReleaseContent(file, options, redactor)
    if not content.item_rows:
        raise InputError(f"{file.path} has no item to release. Add items, or take excluded ones back in.")
    hidden = [*content.excluded, *(row.item for row in content.item_rows.values() if row.withheld)]
    guideline = guideline_files.prepare(file, hidden, redactor, content.medium)
    facts = facts_of(study_details.facts(file))
    methods = method_sentences.describe(content, facts)
    files = _table_files(content)
    splits = tuple(_splits(content))
    versions = {earlier.version: earlier for earlier in changes.written(file)}

    def as_version(number: int) -> tuple[Changes | None, dict[str, str], str]:
        changed = changes.since(content, versions.get(number - 1))
        texts = {"README.md": dataset_card.write(content, methods, files, splits, number, changed), **guideline.files}
        if changed:
            texts["changes.json"] = changes.as_json(content, changed)
        return changed, texts, _digest(content, texts)

    # It is the last version again if it would have that one's bytes, its list of changes included.
    last = max(versions, default=0)
    version = last
    if last:
        changed, texts, digest = as_version(last)
    if not last or digest != versions[last].digest:
        version = last + 1
        changed, texts, digest = as_version(version)
    private = review.private_values(redactor)
    warnings = cautions.find(content, guideline, facts, private)
    notes = tuple(_notes(content, guideline, private))
    release = Release(
        version=version,
        is_new=version > last,
        splits=splits,
        media=len(content.media),
        warnings=warnings,
        changes=changed,
        notes=notes,
        private=private,
    )
    return ReleaseDraft(content=content, methods=methods, texts=texts, files=files, digest=digest, release=release)
