"""Gives the readers spoilt files: `python benchmarks/fuzzing.py [TRIES] [FOLDER OF BENCHMARKS' OWN FILES]`.

Each reader gets TRIES of them, under a cap on memory and time. It may take a file, or refuse it with a message.
Anything else is a crash: each kind is printed once, and its input is kept in `crashes/`. It needs `fork`.
ONLY in the environment can name some readers.
"""

import gzip
import io
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from made_up import PAIRS, write_lines, write_pairs
from PIL import Image

import annotator
from annotator import AnnotatorError, Packet, Study
from annotator.base.bundled import bundled, templates
from annotator.formats.transcripts import messages
from annotator.media.audio import audio_files
from annotator.media.image import images
from annotator.media.text import markup
from annotator.model import transcript
from annotator.tables import native

# The caps for one file. That on the clock is for a reader that waits for ever, and allows for a busy machine.
CPU_SECONDS = 10
CLOCK_SECONDS = 180
BYTES = 3 * 2**30  # Of address space.
ODD = [None, True, 0, -1, 2**63, 1e308, 0.5, "", " ", "tie", "\0", "\ud800", "../x", "x" * 300, [], {}, [[]], [None]]
ODD += [{"a": {}}, [{}], ["a", 1], [1, 2, 3, 4], {"media": "x"}]
PIECES = [b"\0", b"\xff\xfe", b'"', b"\r", b"\n", b",", b"[" * 2000, b"{", b"\\", b"$", b"9" * 5000, b"NaN", b"1e999"]
PIECES += [b"-1", b"\\ud800", b"\xff\xff\xff\x7f", b"\t", b"=", b"[[", b"```", b"|", b"<!", b"&#x0;"]


def spoilt_bytes(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.randrange(min(len(data), chance.choice([200, 2**30])) + 1)
        end = at + chance.choice([0, 1, 1, 4, 30])
        other = chance.randrange(len(data) + 1)
        piece = chance.choice([chance.choice(PIECES), chance.randbytes(end - at), b"", data[other : other + 40]])
        data = data[:at] if chance.random() < 0.05 else data[:at] + piece + data[end:]
    return data


def spoilt_value(value: Any, chance: random.Random) -> Any:
    """With one part swapped for an odd one, or left out."""
    if not (isinstance(value, dict | list) and value) or chance.random() < 0.1:
        return chance.choice(ODD)
    key = chance.choice(list(value)[:30] if isinstance(value, dict) else range(min(len(value), 5)))
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = spoilt_value(value[key], chance)
    return value


def spoilt_cell(path: Path, chance: random.Random) -> None:
    with (
        closing(sqlite3.connect(path, isolation_level=None)) as file,
        suppress(sqlite3.Error, ValueError, OverflowError),
    ):
        names = [name for (name,) in file.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        table = chance.choice([name for name in names if file.execute(f"SELECT 1 FROM {name}").fetchall()])
        found = file.execute(f"SELECT rowid, * FROM {table}")
        row = chance.choice(found.fetchall())
        at = chance.randrange(1, len(found.description))
        value = chance.choice([one for one in ODD if not isinstance(one, list | dict)])
        with suppress(ValueError, TypeError):
            value = json.dumps(spoilt_value(json.loads(row[at]), chance))
        file.execute(f"UPDATE {table} SET {found.description[at][0]} = ? WHERE rowid = ?", [value, row[0]])


def spoil(path: Path, chance: random.Random) -> None:
    data = path.read_bytes()
    by_meaning = chance.random() < 0.6
    if by_meaning and path.suffix == ".packet":
        return spoilt_cell(path, chance)
    if by_meaning and path.suffix in (".json", ".jsonl", ".invitation"):
        parts = data.splitlines() if path.suffix == ".jsonl" else [data]
        with suppress(ValueError):
            at = chance.randrange(min(len(parts), 3))
            parts[at] = json.dumps(spoilt_value(json.loads(parts[at]), chance)).encode()
            path.write_bytes(b"\n".join(parts))
            return None
    path.write_bytes(spoilt_bytes(data, chance))
    return None


@dataclass(frozen=True)
class Reader:
    seeds: list[Path]
    read: Callable[[Path], object]


def _in_a_copy(study: Path, action: Callable[[Study, Path], object]) -> Callable[[Path], object]:
    def read(path: Path) -> None:
        with Study.open(shutil.copy(study, path.with_name("copy.study"))) as opened:
            action(opened, path)
            opened.status(), opened.cases(), opened.measure(), list(opened.rows("judgments"))

    return read


def _rate(path: Path) -> None:
    with Packet.open(path) as packet:
        sitting = packet.sitting()
        packet.known_guideline(), sitting.upcoming(), sitting.earlier(None, 5), sitting.unsubmitted(), sitting.back()
        for task in packet.tasks(include_done=True):
            packet.judgment(task), packet.lesson(task), task.headline
            packet.submit(task, {"better": "A"})
        packet.write_return()


def _show_image(path: Path) -> None:
    data = images.clean(path.read_bytes())[0]
    images.upright_size(data), images.Frames(data).get(0), images.thumbnail(data, 8), images.scaled_down(data, 8)


def _show_text(path: Path) -> None:
    text = path.read_text(encoding="utf-8", errors="replace")
    markup.markdown(text), markup.markdown(text, guideline=True), markup.code(text), transcript.turns(text, "user")
    messages.written_out(text)


def _media(folder: Path) -> tuple[list[Path], list[Path]]:
    picture = Image.effect_noise((24, 16), 50).convert("RGB")
    noise = np.random.default_rng(1).uniform(-0.3, 0.3, 4000)
    (exif := Image.Exif())[0x0112] = 6
    pictures = [folder / f"a.{ending}" for ending in ("jpg", "png", "webp", "gif", "tiff", "bmp")]
    for path in pictures:
        picture.save(path, exif=exif)
    clips = [folder / f"a.{ending}" for ending in ("wav", "flac", "ogg", "mp3")]
    for path in clips:
        soundfile.write(path, noise, 8000)
    return pictures, clips


def readers(folder: Path, own_formats: Path | None) -> Iterator[tuple[str, Reader]]:
    items, votes = write_pairs(folder, 6, 3, 2)
    Study.create(empty := folder / "empty.study", PAIRS).close()
    with Study.create(full := folder / "full.study", PAIRS, guideline="# Rules\n") as study:
        study.add(items)
        study.assign(["r0", "r1", "r2"])
        with Packet.open(packet := study.packet("r1", folder / "r1.packet")) as opened:
            for task in list(opened.tasks())[:4]:
                opened.submit(task, {"better": "B"}, flags=["unsure"], note="A is short.")
            (sitting := opened.sitting()).set_note("A draft.")
            sitting.save()
            packets = [packet, opened.write_return()]
    with Study.open(shutil.copy(full, folder / "judged.study")) as study:
        study.import_judgments(votes)
        for what in ("items", "judgments"):
            for ending in ("csv", "xlsx", "parquet", "jsonl"):
                study.export(what, folder / f"own-{what}.{ending}")
    rows = [json.loads(line) for line in items.read_text(encoding="utf-8").splitlines()]
    (folder / "own-items.json").write_text(json.dumps({"data": rows}), encoding="utf-8")
    (folder / "own-items.gz").write_bytes(gzip.compress(items.read_bytes()))
    tables = [votes, *sorted(folder.glob("own-judgments.*"))]
    (pictures, clips) = _media(folder)
    texts = write_lines(folder / "chat.jsonl", iter([[{"role": "user", "content": "Is $x^2$ **even**?"}]]))

    yield "items", Reader(sorted(folder.glob("own-items.*")), _in_a_copy(empty, Study.add))
    yield "judgments", Reader(tables, _in_a_copy(full, Study.import_judgments))
    yield "ratings", Reader(tables, lambda path: (annotator.agreement(path), annotator.analyse(path).systems.ranking()))
    yield "study.toml", Reader(list(templates().values()), lambda path: Study.create(f"{path}.study", path).close())
    yield "collect", Reader(packets, _in_a_copy(full, Study.collect))
    yield "rescue", Reader(packets, _in_a_copy(full, Study.rescue))
    yield "verify", Reader(packets, annotator.verify)
    yield "packets", Reader([packet], _rate)
    yield "images", Reader(pictures, _show_image)
    yield "clips", Reader(clips, lambda path: audio_files.decode(audio_files.clean(path.read_bytes())[0]))
    yield "markup", Reader([texts, *sorted(bundled("resources").glob("demo/answers/*.*"))], _show_text)
    if own_formats:
        small = (one for one in sorted(own_formats.rglob("*.*")) if one.is_file() and one.stat().st_size < 400_000)
        seeds = [one for one in small if native.recognise([one])]
        yield "benchmarks", Reader(seeds, lambda path: Study.convert(f"{path}.study", path))


def _too_long(*_: object) -> None:
    raise SystemExit("over the cap on time")


def _try(reader: Reader, name: str, number: int, folder: Path) -> tuple[str, Path]:
    chance = random.Random(f"{name} {number}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    seed = chance.choice(reader.seeds)
    for beside in seed.parent.iterdir() if name in ("study.toml", "benchmarks") else ():
        (folder / beside.name).symlink_to(beside.absolute())
    (path := folder / seed.name).unlink(missing_ok=True)
    path.write_bytes(seed.read_bytes())
    spoil(path, chance)
    shutil.copy(path, kept := folder.with_name(f"input{seed.suffix}"))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    signal.alarm(CLOCK_SECONDS)
    try:
        reader.read(path)
    except AnnotatorError:
        return "refused", kept
    except (Exception, SystemExit) as error:
        own = [one for one in traceback.extract_tb(error.__traceback__) if "annotator" in Path(one.filename).parts]
        place = f"{Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
        return f"{type(error).__name__} at {place}\t{str(error)[:100]!a}", kept
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)
    return "taken", kept


def fuzz(reader: Reader, name: str, tries: int, folder: Path) -> bool:
    """In a process of its own, which the caps and a crash of a library can end."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(f"{name}: the process died ({status})\n" * (status not in (0, 1)), end="", flush=True)
        return status == 0
    with suppress(ValueError):  # macOS has no such cap.
        resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    signal.signal(signal.SIGPROF, _too_long)
    signal.signal(signal.SIGALRM, _too_long)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Decoders complain there.
    outcomes = Counter[str]()
    said = io.StringIO()
    for number in range(tries):
        outcome, kept = _try(reader, name, number, folder / "try")
        kind = outcome.partition("\t")[0]
        outcomes[kind] += 1
        if kind != outcome and outcomes[kind] == 1:
            Path("crashes").mkdir(exist_ok=True)
            print(f"  {outcome}", shutil.copy(kept, f"crashes/{name}-{number}{kept.suffix}"), file=said)
    crashed = tries - outcomes["taken"] - outcomes["refused"]
    print(
        f"{name}: {outcomes['taken']} taken, {outcomes['refused']} refused, {crashed} crashed\n{said.getvalue()}",
        end="",
    )
    sys.stdout.flush()
    os._exit(bool(crashed))


def main(tries: int, own_formats: Path | None) -> int:
    with tempfile.TemporaryDirectory() as name:
        (seeds := Path(name) / "seeds").mkdir()
        only = os.environ.get("ONLY", "").split()
        found = [
            fuzz(reader, title, tries, Path(name))
            for title, reader in readers(seeds, own_formats)
            if not only or title in only
        ]
    return int(not all(found))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 2000, Path(sys.argv[2]) if sys.argv[2:] else None))
