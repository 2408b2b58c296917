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
    """The translations into one language."""

    code: str
    name: str  # In the language itself.
    right_to_left: bool = False
    by_model: bool = False
    entries: Mapping[Key, tuple[str, ...]] = field(default_factory=dict)  # Each with its plural forms.
    plurals: Mapping[Key, str] = field(default_factory=dict)  # The English for many.
    form_of: Callable[[int], int] = lambda number: int(number != 1)

    def text(self, english: str, context: str = "") -> str:
        """Return the translation of a text, or the English if there is none."""
        return self.entries.get((context, english), (english,))[0]

    def counted(self, one: str, many: str, number: int, context: str = "") -> str:
        """Return the translation in the plural form that a number takes, or the English if there is none."""
        forms = self.entries.get((context, one), ())
        index = self.form_of(number)
        if (context, one) in self.plurals and index < len(forms):
            return forms[index]
        return one if number == 1 else many


ENGLISH = Catalog("en", "English")


def places(text: str) -> set[str]:
    """Return a text's placeholders. A brace that stands alone counts too, as it would break the text."""
    return set(re.findall(r"\{[^{}]*\}|[{}]", text))


def records(path: Path) -> Iterator[dict[str, str]]:
    """Yield each entry of a .po file, as a mapping from its keywords to their texts."""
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
            match = _LINE.fullmatch(line)
            if not match:
                raise ValueError(f"line {number} is no part of an entry")
            key = match[1] or key
            record[key] = record.get(key, "") + json.loads(match[2], strict=False)
    yield record


def _catalog(path: Path) -> Catalog:
    """Read a catalog. An entry that is unfinished, or has a placeholder that its English lacks, is left out."""
    entries = {}
    plurals = {}
    header = {}
    for record in records(path):
        key = record.get("msgctxt", ""), record.get("msgid", "")
        forms = tuple(text for name, text in record.items() if name.startswith("msgstr"))
        allowed = places(key[1] + record.get("msgid_plural", ""))
        if forms and not key[1]:
            header = dict(re.findall(r"(.+?): *(.*)", forms[0]))
        elif forms and "fuzzy" not in record and all(form and places(form) <= allowed for form in forms):
            entries[key] = forms
            if "msgid_plural" in record:
                plurals[key] = record["msgid_plural"]
    rule = re.search(r"plural=([^;]+)", header.get("Plural-Forms", ""))
    return Catalog(
        code=path.stem,
        name=header.get("X-Language-Name", path.stem),
        right_to_left=header.get("X-Direction") == "rtl",
        by_model=header.get("X-Translated-By") == "model",
        entries=entries,
        plurals=plurals,
        form_of=gettext.c2py(rule[1]) if rule else ENGLISH.form_of,
    )


@cache
def read(path: Path) -> Catalog:
    """Read the catalog in a .po file, once."""
    try:
        return _catalog(path)
    except (OSError, ValueError) as error:
        raise FileError(f"{path} cannot be read: {error}. Correct it, or take it out of its folder.") from None


def _files() -> dict[str, Path]:
    folders = [bundled("resources") / "locale"]
    if extra_folder := os.environ.get("ANNOTATOR_LOCALE_FOLDER"):
        folders.append(Path(extra_folder))
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.po"))}


def available() -> list[Catalog]:
    """Return the catalogs that can be read, English first.

    A file that cannot be read must not keep anyone from working, so only `named` reports it.
    """
    catalogs = [ENGLISH]
    for path in _files().values():
        try:
            catalogs.append(read(path))
        except FileError:
            continue
    return catalogs


def nearest(code: str) -> str | None:
    """Return the code of the catalog that serves a locale: `es` for `es-MX`, unless that has its own."""
    known = {name.lower(): name for name in (ENGLISH.code, *_files())}
    wanted = code.partition(".")[0].replace("-", "_").lower()
    return known.get(wanted) or known.get(wanted.partition("_")[0])


def named(code: str) -> Catalog:
    """Return the catalog that serves a locale. Raise InputError if there is none."""
    nearest_code = nearest(code)
    if not nearest_code:
        offered = ", ".join(f"{catalog.code} ({catalog.name})" for catalog in available())
        raise InputError(f"There is no translation for {quoted(code)}. Use one of: {offered}.")
    return ENGLISH if nearest_code == ENGLISH.code else read(_files()[nearest_code])
