"""Times the readers on small files that unpack to much, and on large ordinary ones.

`python benchmarks/costly_files.py FOLDER` makes the files there once, and reads each in a process of its own.
"""

import gzip
import io
import json
import random
import resource
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

GIVE_UP_AFTER = 15  # Seconds.
MB = 10**6


def packed(unit: bytes, megabytes: int, start: bytes = b"", end: bytes = b"") -> bytes:
    return gzip.compress(start + unit * (megabytes * MB // len(unit)) + end, 6)


def zipped(members: dict[str, bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(rows: bytes, shared_text: bytes = b"a") -> bytes:
    """Build a workbook of one sheet, which does not state its extent."""
    relation = b"http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = b'<Relationships><Relationship Id="r1" Type="' + relation + b'/%s" Target="%s"/></Relationships>'
    book = b'<workbook xmlns:r="%s"><sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets></workbook>' % relation
    return zipped(
        {
            "_rels/.rels": links % (b"officeDocument", b"xl/workbook.xml"),
            "xl/workbook.xml": book,
            "xl/_rels/workbook.xml.rels": links % (b"worksheet", b"worksheets/sheet1.xml"),
            "xl/sharedStrings.xml": b"<sst><si><t>" + shared_text + b"</t></si></sst>",
            "xl/worksheets/sheet1.xml": b"<worksheet><sheetData>" + rows + b"</sheetData></worksheet>",
        }
    )


def far_corner(place: bytes) -> bytes:
    return workbook(b'<row><c r="A1"><v>1</v></c></row><row><c r="%s"><v>1</v></c></row>' % place)


def parquet(value: str | None, rows: int) -> bytes:
    import pyarrow
    import pyarrow.parquet

    indices = pyarrow.repeat(pyarrow.scalar(None if value is None else 0, pyarrow.int8()), rows)
    column = pyarrow.DictionaryArray.from_arrays(indices, [value or ""])
    data = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"a": column, "b": column}), data, compression="zstd", store_schema=False)
    return data.getvalue()


def ordinary(line: Callable[[int, float], str], start: str = "") -> bytes:
    draw = random.Random(0).random
    return (start + "".join(line(number, draw()) for number in range(500_000))).encode()


def ordinary_workbook() -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    draw = random.Random(0).random
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        for number in range(100_000):
            sheet.write_row(number, 0, [number, f"The answer is {draw()}.", f"topic {number % 7}", draw()])
    return data.getvalue()


def json_line(number: int, value: float) -> str:
    return json.dumps({"id": number, "text": f"The answer is {value}."}) + "\n"


FILES: dict[str, Callable[[], bytes]] = {
    "blank.jsonl.gz": lambda: packed(b"\n", 300),
    "blank.csv.gz": lambda: packed(b"\n", 90),
    "blank.tsv.gz": lambda: packed(b"\n", 90, b"a\tb\n1\t2\n"),
    "blank.txt.gz": lambda: packed(b"\n", 90),
    "blank.json.gz": lambda: packed(b"\n", 90, b"[", b"]"),
    "blank.csv": lambda: b"a,b\n" + b"\n" * (50 * MB),
    "commas.csv.gz": lambda: packed(b",,,\n", 90, b"a,b,c,d\n"),
    "commas.csv": lambda: b"a,b,c,d\n" + b",,,\n" * (12 * MB),
    "line-of-commas.csv.gz": lambda: packed(b",", 45),
    "line-of-commas.csv": lambda: b"," * (45 * MB),
    "stray-quotes.csv": lambda: b"a,b\n" + b'a","\n' * 30_000,
    "endless.jsonl.gz": lambda: packed(b"a", 300),
    "spaces.json.gz": lambda: packed(b" ", 300, b"["),
    "lists.json.gz": lambda: packed(b"[],", 90, b'{"a":[', b"[]]}"),
    "empty-members.jsonl.gz": lambda: gzip.compress(b"") * 100_000,
    "lists.eval": lambda: zipped({"header.json": b'{"a":[' + b"[]," * (100 * MB) + b"[]]}"}),
    "empty-rows.xlsx": lambda: workbook(b"<row/>" * (15 * MB)),
    "far-corner.xlsx": lambda: far_corner(b"ZZ200000"),
    "sparse.xlsx": lambda: far_corner(b"AW1000000"),
    "shared-text.xlsx": lambda: workbook(b'<row><c t="s"><v>0</v></c></row>' * 2000, b"a" * MB),
    "nulls.parquet": lambda: parquet(None, 50 * MB),
    "repeated.parquet": lambda: parquet("a" * MB, 20_000),
    "ordinary.csv": lambda: ordinary(lambda number, value: f"{number},The answer is {value}.\n", "id,text\n"),
    "ordinary.xlsx": ordinary_workbook,
    "ordinary.jsonl": lambda: ordinary(json_line),
    "ordinary.jsonl.gz": lambda: gzip.compress(ordinary(json_line), 6),
}


def measure(path: Path) -> None:
    """Read a file to its end, passing over bad rows, and print the time, the peak memory and the outcome."""
    from annotator import InputError, Study
    from annotator.formats.table import table_reader

    start = time.process_time()
    try:
        if path.suffix == ".eval":
            Study.convert(path.with_suffix(".study"), path)
        outcome = f"{sum(1 for _ in table_reader.read(path, bad=lambda _: None)):,} rows"
    except InputError as error:
        outcome = str(error).removeprefix(str(path)).lstrip(",: ")[:70]
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{path.name:24} {path.stat().st_size:>12,} B {seconds:5.1f} s {megabytes:5.0f} MB  {outcome}", flush=True)


def main(folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names or FILES:
        path = folder / name
        if not path.exists():
            subprocess.run([sys.executable, __file__, "--make", path], check=True)
        try:
            subprocess.run([sys.executable, __file__, "--one", path], timeout=GIVE_UP_AFTER, check=False)
        except subprocess.TimeoutExpired:
            print(f"{name:24} {path.stat().st_size:>12,} B over {GIVE_UP_AFTER} s", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--one":
        measure(Path(sys.argv[2]))
    elif sys.argv[1] == "--make":
        Path(sys.argv[2]).write_bytes(FILES[Path(sys.argv[2]).name]())
    else:
        main(Path(sys.argv[1]), sys.argv[2:])
