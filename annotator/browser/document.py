"""Puts a page's data, styles and script into one HTML document that can make no request."""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import cache
from html import escape
from pathlib import Path

from annotator.base.bundled import bundled
from annotator.model.values import to_json
from annotator.store.browser_files import PAGE_MARK

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=const |function |async |class )", re.MULTILINE)
END = "</body>\n</html>\n"


def _folder() -> Path:
    return bundled("resources") / "browser"


@cache
def script(entry: str = "main.js") -> str:
    """Join a module and all that it imports into one script, each module after those that it needs.

    A page on disk cannot import files. So the modules share one scope, and no two may declare the same name.
    """
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        source = (_folder() / name).read_text(encoding="utf-8")
        for imported in _IMPORT.findall(source):
            if imported not in sources:
                add(imported)
        sources[name] = _EXPORT.sub("", _IMPORT.sub("", source))

    add(entry)
    return "\n".join(sources.values())


@cache
def styles() -> str:
    """Return all style sheets of the page as one."""
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(_folder().glob("*.css")))


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def start(title: str) -> str:
    """Return the document up to its data. Its policy lets only our own script and styles run, and nothing load."""
    policy = (
        f"default-src 'none'; script-src {_hash_source(script())}; style-src {_hash_source(styles())}; "
        "img-src blob: data:; media-src blob:; base-uri 'none'; form-action 'none'"
    )
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f"{PAGE_MARK}\n"
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="google" content="notranslate">\n'  # A browser's translation would send items out, and alter them.
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n"
        f"<style>{styles()}</style>\n"
        f'<script type="module">{script()}</script>\n'
        "</head>\n<body>\n"
        "<noscript>This page cannot run here. Save the file, and open it in Chrome, Edge or Firefox.</noscript>\n"
    )


def json_block(name: str, value: object) -> str:
    """Return a value as an element that is never run, and that the page parses when it needs it."""
    text = to_json(value).replace("<", "\\u003c")
    return f'<script type="application/json" id="{escape(name)}">{text}</script>\n'


def bytes_block(name: str, data: bytes, media_type: str) -> str:
    """Return an image or a clip as an element that the page decodes when it needs it."""
    attributes = f'id="{escape(name)}" data-type="{escape(media_type)}"'
    return f'<script type="application/octet-stream" {attributes}>{base64.b64encode(data).decode()}</script>\n'


def size_of(blocks: Iterable[str]) -> int:
    """Count the bytes that blocks take in the file."""
    return sum(len(block.encode()) for block in blocks)
