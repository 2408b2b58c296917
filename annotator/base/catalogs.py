"""The translations of the rater's side: a gettext .po file for each language, read as it is."""

import gettext
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from annotator.base.bundled import bundled
from annotator.base.errors import FileError, InputError
from annotator.base.words import quoted

Key = tuple[str, str]  # A context, and an English text.
_LINE = re.compile(r'(msg\w+(?:\[\d\])?)?\s*(".*")')


@dataclass(frozen=True, eq=False)
class Catalog:
    code: str
    name: str  # In the language itself.
    right_to_left: bool = False
    by_model: bool = False
    entries: Mapping[Key, tuple[str, ...]] = field(default_factory=dict)  # Each with its plural forms.
    plurals: Mapping[Key, str] = field(default_factory=dict)  # The English for many.
    form_of: Callable[[int], int] = lambda number: int(number != 1)

    def text(self, english: str, context: str = "") -> str:
        return self.entries.get((context, english), (english,))[0]

    def counted(self, one: str, many: str, number: int, context: str = "") -> str:
        forms = self.entries.get((context, one), ())
        at = self.form_of(number)
        return forms[at] if (context, one) in self.plurals and at < len(forms) else one if number == 1 else many


ENGLISH = Catalog("en", "English")


def places(text: str) -> set[str]:
    """Where values go. A brace that stands alone counts too, as it would break the text."""
    return set(re.findall(r"\{[^{}]*\}|[{}]", text))


def records(path: Path) -> Iterator[dict[str, str]]:
    record: dict[str, str] = {}
    key = ""
    for number, line in enumerate(map(str.strip, path.read_text(encoding="utf-8-sig").split("\n")), 1):
        if key.startswith("msgstr") and not line.startswith(("msgstr", '"')):
            yield record
            record = {}
            key = ""
        if line.startswith("#,") and "fuzzy" in line:
            record["fuzzy"] = ""
        elif line.startswith("# "):
            record["comments"] = record.get("comments", "") + line[2:] + "\n"
        elif line and not line.startswith("#"):
            if not (found := _LINE.fullmatch(line)):
                raise ValueError(f"line {number} is no part of an entry")
            key = found[1] or key
            record[key] = record.get(key, "") + json.loads(found[2], strict=False)
    yield record


def _catalog(path: Path) -> Catalog:
    """An entry that is unfinished, or has a place that its text lacks, is left out, and shows in English."""
    entries = {}
    plurals = {}
    header = {}
    for record in records(path):
        key = record.get("msgctxt", ""), record.get("msgid", "")
        forms = tuple(text for name, text in record.items() if name.startswith("msgstr"))
        allowed = places(key[1] + record.get("msgid_plural", ""))
        if forms and not key[1]:
            header = dict(re.findall(r"(.+?): *(.*)", forms[0]))
        elif forms and "fuzzy" not in record and all(one and places(one) <= allowed for one in forms):
            entries[key] = forms
            if "msgid_plural" in record:
                plurals[key] = record["msgid_plural"]
    rule = re.search(r"plural=([^;]+)", header.get("Plural-Forms", ""))
    return Catalog(
        path.stem,
        header.get("X-Language-Name", path.stem),
        header.get("X-Direction") == "rtl",
        header.get("X-Translated-By") == "model",
        entries,
        plurals,
        gettext.c2py(rule[1]) if rule else ENGLISH.form_of,
    )


@cache
def read(path: Path) -> Catalog:
    try:
        return _catalog(path)
    except (OSError, ValueError) as error:
        raise FileError(f"{path} cannot be read: {error}. Correct it, or take it out of its folder.") from None


def _files() -> dict[str, Path]:
    folders = [bundled("resources") / "locale", *map(Path, filter(None, [os.environ.get("ANNOTATOR_LOCALE_FOLDER")]))]
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.po"))}


def available() -> list[Catalog]:
    """English first. A file that cannot be read must not keep anyone from working, so only `named` reports it."""
    found = [ENGLISH]
    for path in _files().values():
        try:
            found.append(read(path))
        except FileError:
            continue
    return found


def nearest(code: str) -> str | None:
    """`es-MX` gives `es`, unless it has a catalog of its own."""
    known = {one.lower(): one for one in (ENGLISH.code, *_files())}
    wanted = code.partition(".")[0].replace("-", "_").lower()
    return known.get(wanted) or known.get(wanted.partition("_")[0])


def named(code: str) -> Catalog:
    if not (found := nearest(code)):
        offered = ", ".join(f"{one.code} ({one.name})" for one in available())
        raise InputError(f"There is no translation for {quoted(code)}. Use one of: {offered}.")
    return ENGLISH if found == ENGLISH.code else read(_files()[found])
