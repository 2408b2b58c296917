"""The dataset card, README.md, whose header tells `datasets.load_dataset` the tables, splits and types."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from annotator.lead.release.method_sentences import Story
from annotator.lead.release.table_rows import Gathered
from annotator.lead.release.tables import ITEMS, ReleaseColumn
from annotator.model.releases import Changes, Split, TextPlace
from annotator.questions.base import Question

Files = Mapping[str, Mapping[str, str]]  # Paths, by table and split.

# The Hub refuses a licence that it does not list. Any other is "other", and the card's text names it.
_LICENCES = re.compile(
    r"apache-2\.0|mit|bsd-[23]-clause|cc0-1\.0|cc-by(-nc|-sa|-nd|-nc-sa|-nc-nd)?-4\.0|cc-by(-nc|-sa|-nc-sa|-nc-nd)?-3\.0"
    r"|odbl|odc-by|pddl|cdla-permissive-[12]\.0|cdla-sharing-1\.0|a?gpl-3\.0|mpl-2\.0|unlicense"
)
_STATUSES = (
    "A label is `unanimous` if all raters agree, `single` if one was asked, `merged` if a rule settled it, and "
    "`adjudicated` if an expert ruled. It has no value if it is `ambiguous` (several answers are right), `excluded`, "
    "`unresolved` (a case is open) or `pending` (judgments are missing)."
)
_SECTIONS = {
    "Uses": ("intended_use", "limitations", "impact"),
    "Source data": ("task", "data_source", "selection", "languages", "personal_data"),
    "The raters": ("background", "recruiting", "training", "pay", "consent", "ethics_review"),
    "Licence and credit": ("licence", "authors", "contact", "url", "citation"),
}


def languages(story: Story) -> list[str]:
    """As codes, or none where they are written otherwise."""
    codes = [one.strip() for one in story.facts["languages"].text.split(",")]
    return codes if all(re.fullmatch(r"[a-z]{2,3}(-\w{2,8})*", one) for one in codes) else []


def _scalar(value: object) -> str:
    """JSON is YAML, once what YAML cannot print is escaped."""
    return "".join(one if one.isprintable() else f"\\U{ord(one):08x}" for one in json.dumps(value, ensure_ascii=False))


def _yaml(table: Mapping[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, list) and isinstance(value[0], dict):
            yield f"{key}:"
            for entry in value:
                yield from (("  " if number else "- ") + line for number, line in enumerate(_yaml(entry)))
        else:
            yield f"{key}: {_scalar(value)}"


def _feature(column: ReleaseColumn, embedded: bool) -> dict[str, Any]:
    if column.parts:
        return {"name": column.name, "list": [_feature(o, embedded) for o in column.parts]}
    kind = "string" if column.type.is_media and not embedded else column.type.value
    return {"name": column.name, "sequence" if column.many else "dtype": kind}


def _header(got: Gathered, story: Story, files: Files) -> dict[str, Any]:
    licence = "-".join(story.facts["licence"].text.casefold().split())
    codes = languages(story)
    header: dict[str, Any] = {"pretty_name": story.title}
    header["license"] = licence if _LICENCES.fullmatch(licence) else "other" if licence else "unknown"
    header |= {"language": list(dict.fromkeys(one.partition("-")[0] for one in codes))} if codes else {}
    header["configs"] = [
        {"config_name": table}
        | ({"default": True} if table == ITEMS else {})
        | {"data_files": [{"split": split, "path": path} for split, path in paths.items()]}
        for table, paths in files.items()
    ]
    header["dataset_info"] = [
        {"config_name": table, "features": [_feature(one, got.options.parquet) for one in got.schema.tables[table]]}
        for table in files
    ]
    return header


def _plain(text: object) -> str:
    """Users' text on one line, as Markdown that shows just that."""
    return re.sub(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(text).split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_plain(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _list(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {_plain(one)}" for one in sentences)


def _loading(got: Gathered, files: Files) -> Iterator[str]:
    calls = "".join(f'{table} = load_dataset(folder, "{table}")\n' for table in files)
    # `load_dataset` takes a name from the path, and fails on ".".
    start = "import os\nfrom datasets import load_dataset\n\nfolder = os.getcwd()  # where this file is"
    yield f"```python\n{start}\n{calls}```"
    if got.media:
        held = "The Parquet files hold the media too. " * got.options.parquet
        yield f"{held}In the JSON Lines files, an image or a clip is a path from the top of this folder."
    yield "`guideline.md` is what raters were told. Check the files with `sha256sum -c SHA256SUMS`."


def _offered(got: Gathered, question: Question) -> str:
    if question.level.of_pairs:
        return ""
    options = [got.redactor.identifier(str(option.value), TextPlace.SETTINGS) for option in question.options[:20]]
    if len(question.options) > 20:
        options.append("…")
    return ", ".join(options)


def _structure(got: Gathered, story: Story, files: Files, splits: Sequence[Split]) -> Iterator[str]:
    yield _table(
        ("Split", "Items", "Labels", "Answers"),
        (
            (
                one.name,
                f"{one.items:,}",
                *("withheld" if one.withheld else f"{n:,}" for n in (one.labels, one.judgments)),
            )
            for one in splits
        ),
    )
    if len(got.options.shares) > 1:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in got.options.shares.items())
        column = got.redactor.prose(got.options.split_by or "id", TextPlace.CARD)
        yield _plain(
            f"Items with the same “{column}” are in one split. Such groups were dealt in random order, "
            f"aiming at {shares}."
        )
    yield _table(
        ("Question", "Prompt", "Type", "About", "Offered", "`value` is"),
        (
            (
                one.name,
                got.redactor.prose(one.prompt, TextPlace.CARD),
                one.type,
                one.about,
                _offered(got, one),
                got.schema.written_as(one),
            )
            for one in got.form.questions.values()
        ),
    )
    if any(one.level.of_pairs for one in got.form.questions.values()):
        yield "The winner of a pair is a system's name, or `tie`."
    if any(one.subject_kinds and one.type != "text" for one in got.form.questions.values()):
        yield "Marks are in code points of a text, pixels of the upright image, or seconds of a clip."
    if story.systems:
        yield _table(("System", "Configuration"), ((name, own or "Not given") for name, own in story.systems.items()))
    for table in files:
        yield f"### {table}"
        columns = got.schema.tables[table]
        named = ((f"{one.name}[].{part.name}", part) for one in columns for part in one.parts)
        yield _table(
            ("Column", "Holds"), ((name, one.about) for name, one in [*((o.name, o) for o in columns), *named])
        )


def _body(
    got: Gathered, story: Story, files: Files, splits: Sequence[Split], version: int, changes: Changes | None
) -> Iterator[str]:
    yield f"# {_plain(story.title)}"
    if warning := got.form.care.warning:
        yield f"> **Content warning:** {_plain(got.redactor.prose(warning, TextPlace.CARD))}"
    yield from (f"Version {version}. {story.summary}", *_loading(got, files))
    yield from ("## Dataset structure", *_structure(got, story, files, splits))
    yield from ("## Annotation process", _list([*story.protocol, story.per_item]), _STATUSES)
    yield from ("### Agreement", "Among people's planned, independent answers of the first round.")
    yield from (_list(story.agreement), "### What is left out", _list(story.left_out))
    for title, names in _SECTIONS.items():
        yield f"## {title}"
        facts = (story.facts[name] for name in names)
        yield "\n".join(f"- **{one.title}:** {_plain(one.text) or '*Missing: not given yet.*'}" for one in facts)
    if changes:
        yield from (
            f"## Changes since version {changes.since}",
            _list(changes.sentences()),
            "`changes.json` lists each.",
        )


def write(
    got: Gathered, story: Story, files: Files, splits: Sequence[Split], version: int, changes: Changes | None
) -> str:
    header = "\n".join(["---", *_yaml(_header(got, story, files)), "---"])
    return "\n\n".join([header, *_body(got, story, files, splits, version, changes)]) + "\n"
