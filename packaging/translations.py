"""Brings the catalogs up to date and lists what they lack: `python packaging/translations.py [CODE]...`.

A CODE that has no catalog yet, such as `de`, gets one.
"""

import ast
import builtins
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import polib
from babel import Locale, UnknownLocaleError
from babel.messages.catalog import Catalog

from annotator.base import catalogs
from annotator.base.messages import CONTEXT
from annotator.browser import page_words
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
    "hub/root_certificates.py",
    "hub/schema.py",
    "media/audio/audio_files.py",
    "media/image/images.py",
    "model/packets.py",
    "store/case_briefs.py",
    "store/connections.py",
    "store/contents.py",
    "store/packet_headers.py",
    "store/file.py",
    "store/judgments.py",
    "store/open_half.py",
    "store/packet_join.py",
    "store/queue.py",
    "store/returns.py",
)
# Below the window, these mark constants with `tr_noop`.
TABLES = ("model/commands.py", "questions/form_changes.py", "browser/*.py")
_WINDOW = ("annotator.gui", "annotator.display")
METHODS = ("where", "lacks", "check_text", "name_of")
# Besides the errors, these take the words of a refusal.
_REFUSALS = ("damaged", "reading", "refuse", "__init__")
_FOR_SCRIPTS = re.compile(r"\w\(\)|`with`")  # Only a script meets a refusal that speaks of Python.

Text = tuple[str, str | tuple[str, str]]  # Its context, and its English: for one and for many, where it counts.


@cache
def _tree(path: Path) -> ast.Module:
    return ast.parse(path.read_text(encoding="utf-8"))


def raters_side() -> list[Path]:
    found = [PACKAGE / "gui" / "window.py"]
    for path in found:
        for node in ast.walk(_tree(path)):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(_WINDOW):
                module = ROOT.joinpath(*str(node.module).split("."))
                files = [module.with_suffix(".py"), module / "__init__.py"]
                files += [module / f"{one.name}.py" for one in node.names]
                found += [one for one in files if one.is_file() and one not in found and LEADS not in one.parents]
    return sorted(found)


def calls(node: ast.AST, *, at_import: bool = True) -> Iterator[tuple[str, list[str], bool]]:
    """Each call of `tr`, `trn` or `tr_noop`, with its texts and whether it runs when its module is imported."""
    match node:
        case ast.Call(func=ast.Name(id="tr" | "trn" | "tr_noop" as name), args=given):
            yield name, [str(one.value) for one in given[:2] if isinstance(one, ast.Constant)], at_import
    for child in ast.iter_child_nodes(node):
        yield from calls(child, at_import=at_import and not isinstance(node, ast.FunctionDef | ast.Lambda))


def frozen() -> list[str]:
    """Constants of the rater's side that would stay English. Those of words.py are the lead's."""
    return [
        f"{path.relative_to(ROOT)}: {texts[0]!r} is translated at import. Mark it with `tr_noop`."
        for path in raters_side()
        for name, texts, at_import in calls(_tree(path))
        if texts and at_import and name != "tr_noop" and path.name != "words.py"
    ]


def _has_words(template: str) -> bool:
    return any(map(str.isalpha, re.sub(r"\{[^{}]*\}", "", template)))


def templates(tree: ast.AST) -> Iterator[str | tuple[str, str]]:
    """Yield what the window looks up for each `Message`, `Cure` and `Count` in some code."""
    all_calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for call in sorted(all_calls, key=lambda call: (call.lineno, call.col_offset)):
        match call:
            case (
                ast.Call(func=ast.Name(id="Message"), args=[ast.Constant(value=str() as template), *_])
                | ast.Call(
                    func=ast.Name(id="Cure"), keywords=[ast.keyword(value=ast.Constant(value=str() as template))]
                )
            ) if _has_words(template):
                yield template
            case ast.Call(func=ast.Name(id="Count"), args=[_, ast.Constant(value=str() as noun)]):
                yield f"{{0}} {noun}", f"{{0}} {noun}s"


def _is_bare(argument: ast.expr) -> bool:
    """Tell whether an argument has words that are in no template."""
    match argument:
        case ast.Constant(value=str() as text):
            return _has_words(text)
        case ast.JoinedStr():
            return True
        case ast.BinOp(left=first, right=second) | ast.IfExp(body=first, orelse=second):
            return _is_bare(first) or _is_bare(second)
        case ast.Call(func=ast.Name(id="Message" | "Cure"), args=[template, *_]):
            return not isinstance(template, ast.Constant)
    return False


def bare_refusals(tree: ast.AST) -> Iterator[int]:
    """Yield the line of each refusal in some code that is made from a plain string."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=arguments):
                is_ours = name.endswith("Error") and not hasattr(builtins, name)
                refuses = is_ours or name in _REFUSALS
                if refuses and any(map(_is_bare, arguments)) and not _FOR_SCRIPTS.search(ast.unparse(node)):
                    yield node.lineno


def _below() -> Iterator[tuple[Path, ast.AST]]:
    yield from ((path, _tree(path)) for pattern in BELOW for path in sorted(PACKAGE.glob(pattern)))
    for path in sorted(PACKAGE.glob("questions/*.py")):
        for node in ast.walk(_tree(path)):
            if isinstance(node, ast.FunctionDef) and node.name in METHODS:
                yield path, node


def untranslatable() -> list[str]:
    """List the refusals that a rater can meet, and that would stay English."""
    return [
        f"{path.relative_to(ROOT)}:{line}: a rater can meet this refusal. Make its text a Message."
        for path, node in _below()
        for line in bare_refusals(node)
    ]


def texts() -> dict[Text, Path]:
    """All that a catalog has to hold, each with the first file that has it."""
    found: dict[Text, Path] = {}
    tables = [path for pattern in TABLES for path in sorted(PACKAGE.glob(pattern))]
    for path in [*tables, *raters_side()]:
        for name, given, at_import in calls(_tree(path)):
            if given and (name == "tr_noop" or not at_import):
                found.setdefault(("", (given[0], given[1]) if name == "trn" else given[0]), path)
    for path, node in _below():
        for template in templates(node):
            found.setdefault((CONTEXT, template), path)
    for path in sorted((ROOT / "resources" / "browser").glob("*.js")):
        for text in page_words.texts_in(path.read_text(encoding="utf-8")):
            if (CONTEXT, text) not in found or isinstance(text, tuple):  # A page also looks among the templates.
                found.setdefault(("", text), path)
    for line in filter(None, [*start_page.lines(), start_page.BY_MODEL]):
        found.setdefault((start_page.CONTEXT, line), ROOT / "resources" / "how-to-start.txt")
    return found


def _text_of(entry: polib.POEntry) -> Text:
    english = (entry.msgid, entry.msgid_plural) if entry.msgid_plural else entry.msgid
    return entry.msgctxt or "", english


def _plural_count(entries: polib.POFile) -> int:
    stated = re.search(r"nplurals=(\d+)", entries.metadata.get("Plural-Forms", ""))
    return int(stated[1]) if stated else 2


def faults(path: Path, wanted: dict[Text, Path]) -> list[str]:
    """List what a catalog lacks. A plural form may spell its number out, as Arabic does for one and two."""
    entries = catalogs.usable_entries(path)
    translations = {_text_of(entry): catalogs.forms(entry) for entry in entries}
    problems = []
    for text in wanted:
        forms = translations.get(text, [])
        english = text[1]
        counts = isinstance(english, tuple)
        needed = catalogs.places("".join(english)) - ({"{n}", "{0}"} if counts else set())
        if len(forms) != (_plural_count(entries) if counts else 1):
            problems.append(f"{path.stem}: missing, unfinished or with a wrong place: {english!r}")
        elif any(needed - catalogs.places(form) for form in forms):
            problems.append(f"{path.stem}: a place is left out: {english!r}")
    return problems


def _new_catalog(locale: Locale) -> polib.POFile:
    entries = polib.POFile(wrapwidth=0)
    entries.metadata = {
        "Language": str(locale),
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": Catalog(locale).plural_forms,
        "X-Language-Name": str(locale.display_name).capitalize(),
        "X-Direction": locale.text_direction,
        "X-Translated-By": "person",
    }
    return entries


def _new_entry(text: Text, plural_count: int) -> polib.POEntry:
    context, english = text
    if isinstance(english, str):
        return polib.POEntry(msgctxt=context or None, msgid=english)
    forms = dict.fromkeys(range(plural_count), "")
    return polib.POEntry(msgctxt=context or None, msgid=english[0], msgid_plural=english[1], msgstr_plural=forms)


def update(path: Path, wanted: dict[Text, Path]) -> None:
    """Write a catalog with the wanted texts. Their translations and comments stay, and other entries go."""
    if path.exists():
        catalogs.usable_entries(path)  # Refuse a broken file before anything is written over it.
        entries = polib.pofile(str(path), encoding="utf-8", wrapwidth=0)
    else:
        entries = _new_catalog(Locale.parse(path.stem))
    old = {_text_of(entry): entry for entry in entries if not entry.obsolete}
    entries.clear()
    for text, source in wanted.items():
        entry = old.get(text) or _new_entry(text, _plural_count(entries))
        entry.occurrences = [(source.name, "")]
        entries.append(entry)
    entries.save(str(path), newline="\n")


def main(codes: list[str]) -> int:
    wanted = texts()
    problems = frozen() + untranslatable()
    for path in sorted({*FOLDER.glob("*.po"), *(FOLDER / f"{code}.po" for code in codes)}):
        try:
            update(path, wanted)
        except UnknownLocaleError as error:
            problems.append(f"{path.name} was not written: {error}. A code is such as de or pt_BR.")
        except (OSError, ValueError) as error:
            problems.append(f"{path.name} was not written: {error}.")
        else:
            problems += faults(path, wanted)
    print("\n".join(problems) or f"Every catalog has all {len(wanted)} texts.")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
