"""Finds the cells of a sheet that are formatted with leading zeros, as ids and postal codes are."""

import re
import zipfile
from typing import IO

from defusedxml import ElementTree

from annotator.base.progress import advance

_STYLES = "xl/styles.xml"
_PLACE = re.compile(r"([A-Z]+)([0-9]+)")


def column_number(letters: str) -> int:
    """Return the number of a sheet's column, from 1 for A."""
    return sum((ord(letter) - ord("A") + 1) * 26**n for n, letter in enumerate(reversed(letters)))


def _styles(archive: zipfile.ZipFile) -> dict[str, int]:
    """Return the number of digits that each padding style shows."""
    if _STYLES not in archive.namelist():
        return {}
    root = ElementTree.fromstring(archive.read(_STYLES))
    codes = {
        element.get("numFmtId"): element.get("formatCode", "") for element in root.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (codes.get(element.get("numFmtId"), "") for element in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(style): len(code) for style, code in enumerate(used) if re.fullmatch("00+", code)}


def _part(archive: zipfile.ZipFile, sheet: str) -> str:
    """Return the name of the archive's member that holds a sheet."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(element for element in book.iterfind("{*}sheets/{*}sheet") if element.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(element.get("Target", "") for element in links if element.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def widths(file: IO[bytes], sheet: str) -> dict[int, dict[int, int]]:
    """Return the digits that each padded cell shows, by row and then by column, both from 1.

    The reader of values gives no formats, so they are looked up here.
    """
    by_row: dict[int, dict[int, int]] = {}
    with zipfile.ZipFile(file) as archive:
        if styles := _styles(archive):
            with archive.open(_part(archive, sheet)) as part:
                for _, element in ElementTree.iterparse(part):
                    if element.tag.endswith("}row"):
                        advance()
                        element.clear()
                    elif element.get("s") in styles and (place := _PLACE.fullmatch(element.get("r", ""))):
                        by_row.setdefault(int(place[2]), {})[column_number(place[1])] = styles[element.get("s")]
    return by_row
