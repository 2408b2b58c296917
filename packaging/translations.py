"""Brings the catalogs up to date and lists what they lack: `python packaging/translations.py [CODE]...`.

A CODE that has no catalog yet, such as `de`, gets one.
"""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import write_po

from annotator.base import catalogs
from annotator.gui.retelling import CONTEXT, for_window
from annotator.lead.packets import start_page

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "annotator"
FOLDER = ROOT / "resources" / "locale"
# The rater's side is all of the window that window.py reaches without going through this folder.
LEADS = PACKAGE / "gui" / "lead"
# Below the window: the files whose sentences can reach a rater, and of the question types the methods.
BELOW = (
    "packet.py",
    "rater/*.py",
    "base/files.py",
    "formats/encryption.py",
    "hub/connection.py",
    "hub/invitations.py",
    "hub/schema.py",
    "media/audio/audio_files.py",
    "media/image/images.py",
    "model/packets.py",
    "store/case_briefs.py",
    "store/connections.py",
    "store/contents.py",
    "store/covers.py",
    "store/file.py",
    "store/judgments.py",
    "store/open_half.py",
    "store/packet_join.py",
    "store/queue.py",
    "store/returns.py",
)
METHODS = ("where", "lacks", "check_text")
JOINED = ("The question {0}", "The question {0} for {1}")  # Made of pieces, in questions/form.py.
_PROSE = re.compile(r"[a-z]{2} |[a-z}1] [a-z]{2}")
_NO_PROSE = re.compile(
    r"SELECT |INSERT |UPDATE |DELETE |PRAGMA |SET LOCAL |CREATE |FROM |ATTACH |"
    r"BEGIN |SAVEPOINT |RELEASE |ROLLBACK | = [?0-9A-Z]|ORDER BY|json_each|\\|<\w"
    r"|^(closed database|no known container|Excessive work|Decryption failed)"  # Matched in others' errors.
    r"|\w\(\)|`with`| \| "  # Only scripts meet these.
)

Text = tuple[str, str | tuple[str, str]]  # Its context, and its English: for one and for many, where it counts.


@cache
def _tree(path: Path) -> ast.Module:
    return ast.parse(path.read_text(encoding="utf-8"))


def raters_side() -> list[Path]:
    found = [PACKAGE / "gui" / "window.py"]
    for path in found:
        for node in ast.walk(_tree(path)):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("annotator.gui"):
                module = ROOT.joinpath(*str(node.module).split("."))
                files = [module.with_suffix(".py"), module / "__init__.py"]
                files += [module / f"{one.name}.py" for one in node.names]
                found += [one for one in files if one.is_file() and one not in found and LEADS not in one.parents]
    return sorted(found)


def calls(node: ast.AST, *, at_import: bool = True) -> Iterator[tuple[str, list[str], bool]]:
    """Each call of `tr`, `trn` or `later`, with its texts and whether it runs when its module is imported."""
    match node:
        case ast.Call(func=ast.Name(id="tr" | "trn" | "later" as name), args=given):
            yield name, [str(one.value) for one in given[:2] if isinstance(one, ast.Constant)], at_import
    for child in ast.iter_child_nodes(node):
        yield from calls(child, at_import=at_import and not isinstance(node, ast.FunctionDef | ast.Lambda))


def frozen() -> list[str]:
    """Constants of the rater's side that would stay English. Those of words.py are the lead's."""
    return [
        f"{path.relative_to(ROOT)}: {texts[0]!r} is translated at import. Mark it with `later`."
        for path in raters_side()
        for name, texts, at_import in calls(_tree(path))
        if texts and at_import and name != "later" and path.name != "words.py"
    ]


def _sentences(node: ast.AST) -> Iterator[str | tuple[str, str]]:
    """Every text with words in it, with a numbered place for each value."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return  # A docstring.
        case ast.Constant(value=str() as text):
            yield text
        case ast.JoinedStr(values=parts):
            places = iter(range(len(parts)))
            yield "".join(str(one.value) if isinstance(one, ast.Constant) else f"{{{next(places)}}}" for one in parts)
            yield from (text for one in parts if not isinstance(one, ast.Constant) for text in _sentences(one))
            return
        case ast.Call(func=ast.Name(id="count"), args=[_, ast.Constant(value=noun)]):
            yield f"{{0}} {noun!s}", f"{{0}} {noun!s}s"
            return
    for child in ast.iter_child_nodes(node):
        yield from _sentences(child)


def _below() -> Iterator[tuple[Path, ast.AST]]:
    yield from ((path, _tree(path)) for pattern in BELOW for path in sorted(PACKAGE.glob(pattern)))
    for path in sorted(PACKAGE.glob("questions/*.py")):
        for node in ast.walk(_tree(path)):
            if isinstance(node, ast.FunctionDef) and node.name in METHODS:
                yield path, node


def texts() -> dict[Text, Path]:
    """All that a catalog has to hold, each with the first file that has it."""
    found: dict[Text, Path] = {}
    for path in raters_side():
        for name, given, at_import in calls(_tree(path)):
            if given and (name == "later" or not at_import):
                found.setdefault(("", (given[0], given[1]) if name == "trn" else given[0]), path)
    for path, node in _below():
        for text in _sentences(node):
            if isinstance(text, tuple):
                found.setdefault((CONTEXT, text), path)
            elif _PROSE.search(text) and not _NO_PROSE.search(text):
                found.setdefault((CONTEXT, for_window(text).strip(" ;")), path)
    found |= {(CONTEXT, text): PACKAGE / "questions" / "form.py" for text in JOINED}
    for line in filter(None, [*start_page.lines(), start_page.BY_MODEL]):
        found.setdefault((start_page.CONTEXT, line), ROOT / "resources" / "how-to-start.txt")
    return found


def _held(catalog: catalogs.Catalog, text: Text) -> tuple[str, ...]:
    context, english = text
    return catalog.entries.get((context, english if isinstance(english, str) else english[0]), ())


def faults(catalog: catalogs.Catalog, wanted: dict[Text, Path]) -> list[str]:
    """A plural form may spell its number out, as Arabic does for one and two."""
    found = []
    forms = len({catalog.form_of(number) for number in (*range(200), 1_000_000)})
    for text in wanted:
        held = _held(catalog, text)
        english = text[1]
        counts = isinstance(english, tuple)
        needed = catalogs.places("".join(english)) - ({"{n}", "{0}"} if counts else set())
        if len(held) != (forms if counts else 1):
            found.append(f"{catalog.code}: missing, unfinished or with a wrong place: {english!r}")
        elif any(needed - catalogs.places(one) for one in held):
            found.append(f"{catalog.code}: a place is left out: {english!r}")
    return found


def update(path: Path, wanted: dict[Text, Path]) -> None:
    """Translations stay, and so do their comments. Those of texts that are gone go."""
    locale = Locale.parse(path.stem)
    old = {(one.context or "", one.id): one for one in _entries(path)}
    header = str(old[("", "")].string) if old else _header(locale)
    forms = int(re.findall(r"nplurals=(\d+)", header)[0])
    catalog = Catalog(locale)
    catalog.mime_headers = [("Plural-Forms", f"nplurals={forms}; plural=0;")]
    for (context, english), source in wanted.items():
        was = old.get((context, english)) or Message(english, ("",) * forms if isinstance(english, tuple) else "")
        made = catalog.add(
            english, was.string, [(source.name, None)], user_comments=was.user_comments, context=context or None
        )
        made.flags = was.flags & {"fuzzy"}
    with path.open("wb") as out:  # Babel's own header would drop the lines that name the language.
        out.write(('msgid ""\nmsgstr ""\n' + "".join(f'"{line}\\n"\n' for line in header.splitlines()) + "\n").encode())
        write_po(out, catalog, width=0, omit_header=True)


def _header(locale: Locale) -> str:
    return (
        f"Language: {locale}\nContent-Type: text/plain; charset=UTF-8\nPlural-Forms: {Catalog(locale).plural_forms}\n"
        f"X-Language-Name: {str(locale.display_name).capitalize()}\nX-Direction: {locale.text_direction}\n"
        "X-Translated-By: person\n"
    )


def _entries(path: Path) -> Iterator[Message]:
    for record in catalogs.records(path) if path.exists() else ():
        forms = tuple(text for name, text in record.items() if name.startswith("msgstr"))
        if forms:
            counts = "msgid_plural" in record
            yield Message(
                (record["msgid"], record["msgid_plural"]) if counts else record["msgid"],
                forms if counts else forms[0],
                flags=record.keys() & {"fuzzy"},
                user_comments=record.get("comments", "").splitlines(),
                context=record.get("msgctxt"),
            )


def main(codes: list[str]) -> int:
    wanted = texts()
    problems = frozen()
    for path in sorted({*FOLDER.glob("*.po"), *(FOLDER / f"{code}.po" for code in codes)}):
        try:
            update(path, wanted)
        except (UnknownLocaleError, ValueError) as error:
            problems.append(f"{path.name} was not written: {error}. A code is such as de or pt_BR.")
        else:
            problems += faults(catalogs.read(path), wanted)
    print("\n".join(problems) or f"Every catalog has all {len(wanted)} texts.")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
