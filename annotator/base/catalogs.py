"""The translations of the rater's side: a gettext .po file for each language, with nothing to compile."""

import gettext
import io
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from annotator.base.bundled import bundled
from annotator.base.errors import FileError, InputError
from annotator.base.words import quoted

if TYPE_CHECKING:
    import polib

_NAME = re.compile(r'"X-Language-Name: *(.+?)(?:\\n)?"')
# polib takes the first and the last character of a text for its quotes, whatever they are.
_TIGHT_COMMENT = re.compile(r"^#(?=\w)", re.MULTILINE)  # gettext allows "#note", but polib needs a space.
_UNQUOTED = re.compile(r'^(?:msg\S+ +[^" ].*|(?:msg|").*[^"\s]) *$', re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Catalog:
    """The translations into one language."""

    code: str
    name: str  # In the language itself.
    right_to_left: bool = False
    by_model: bool = False
    translations: gettext.NullTranslations = field(default_factory=gettext.NullTranslations)

    def text(self, english: str, context: str = "") -> str:
        """Return the translation of a text, or the English if there is none."""
        if not english:
            return ""  # gettext keeps the header under the empty text.
        if context:
            return self.translations.pgettext(context, english)
        return self.translations.gettext(english)

    def counted(self, one: str, many: str, number: int, context: str = "") -> str:
        """Return the translation in the plural form that a number takes, or the English if there is none."""
        if context:
            return self.translations.npgettext(context, one, many, number)
        return self.translations.ngettext(one, many, number)


ENGLISH = Catalog("en", "English")


def places(text: str) -> set[str]:
    """Return a text's placeholders. A brace that stands alone counts too, as it would break the text."""
    return set(re.findall(r"\{[^{}]*\}|[{}]", text))


def forms(entry: "polib.POEntry") -> list[str]:
    """Return an entry's translation, or its plural forms in order."""
    return [form for _, form in sorted(entry.msgstr_plural.items())] or [entry.msgstr]


def _is_usable(entry: "polib.POEntry") -> bool:
    """Tell whether an entry is finished, and has no placeholder that its English lacks."""
    allowed = places(entry.msgid + entry.msgid_plural)
    return entry.translated() and all(places(form) <= allowed for form in forms(entry))


def _source(path: Path) -> str:
    """Return the text of a .po file. Raise ValueError if a line lacks its quotes."""
    source = path.read_text(encoding="utf-8-sig")
    if unquoted := _UNQUOTED.search(source):
        line = source.count("\n", 0, unquoted.start()) + 1
        raise ValueError(f"the text in line {line} is not in quotes")
    return _TIGHT_COMMENT.sub("# ", source)


def usable_entries(path: Path) -> "polib.POFile":
    """Read a .po file, without the entries that are to show in English."""
    import polib  # Here, so that a start in English does not load it.

    entries = polib.pofile(_source(path), encoding="utf-8")
    entries[:] = filter(_is_usable, entries)
    entries.metadata["Content-Type"] = "text/plain; charset=UTF-8"
    return entries


@cache
def read(path: Path) -> Catalog:
    """Read the catalog in a .po file, once. It is compiled for gettext in memory."""
    try:
        entries = usable_entries(path)
        translations = gettext.GNUTranslations(io.BytesIO(entries.to_binary()))
    except (OSError, ValueError, IndexError) as error:  # gettext raises the last two for a wrong Plural-Forms.
        raise FileError(f"{path} cannot be read: {error}. Correct it, or take it out of its folder.") from None
    return Catalog(
        code=path.stem,
        name=entries.metadata.get("X-Language-Name", path.stem),
        right_to_left=entries.metadata.get("X-Direction") == "rtl",
        by_model=entries.metadata.get("X-Translated-By") == "model",
        translations=translations,
    )


def _files() -> dict[str, Path]:
    folders = [bundled("resources") / "locale"]
    if extra_folder := os.environ.get("ANNOTATOR_LOCALE_FOLDER"):
        folders.append(Path(extra_folder))
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.po"))}


def names() -> dict[str, str]:
    """Return each language's own name by its code, English first. No catalog is loaded for that."""
    by_code = {ENGLISH.code: ENGLISH.name}
    for code, path in _files().items():
        with suppress(OSError, ValueError):
            by_code[code] = _own_name(path, path.stat().st_mtime_ns)
    return by_code


@cache
def _own_name(path: Path, _modified: int) -> str:
    """Return the name in a catalog's header. It is read once for each state of the file."""
    name = _NAME.search(_source(path))
    return name[1] if name else path.stem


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
