"""Finds the cells of a sheet that are formatted with leading zeros, as ids and postal codes are."""

import re
import zipfile
from typing import IO

from defusedxml import ElementTree

from annotator.base.progress import advance

_STYLES = "xl/styles.xml"
_PLACE = re.compile(r"([A-Z]+)([0-9]+)")


def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**n for n, letter in enumerate(reversed(letters)))


def _styles(archive: zipfile.ZipFile) -> dict[str, int]:
    """The digits that each padding style shows."""
    if _STYLES not in archive.namelist():
        return {}
    root = ElementTree.fromstring(archive.read(_STYLES))
    codes = {one.get("numFmtId"): one.get("formatCode", "") for one in root.iterfind("{*}numFmts/{*}numFmt")}
    used = (codes.get(one.get("numFmtId"), "") for one in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(style): len(code) for style, code in enumerate(used) if re.fullmatch("00+", code)}


def _part(archive: zipfile.ZipFile, sheet: str) -> str:
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{one}")) for one in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    entry = next(one for one in book.iterfind("{*}sheets/{*}sheet") if one.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(one.get("Target", "") for one in links if one.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def widths(file: IO[bytes], sheet: str) -> dict[int, dict[int, int]]:
    """By row and then by column, both from 1. The reader of values gives no formats, so they are looked up here."""
    found: dict[int, dict[int, int]] = {}
    with zipfile.ZipFile(file) as archive:
        if styles := _styles(archive):
            with archive.open(_part(archive, sheet)) as part:
                for _, element in ElementTree.iterparse(part):
                    if element.tag.endswith("}row"):
                        advance()
                        element.clear()
                    elif element.get("s") in styles and (place := _PLACE.fullmatch(element.get("r", ""))):
                        found.setdefault(int(place[2]), {})[column_number(place[1])] = styles[element.get("s")]
    return found
