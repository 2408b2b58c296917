"""Kills a process at random moments of its work, and looks at what it leaves: `python benchmarks/killing.py [TIMES]`.

The file must be sound, and have every action that was acknowledged. The one under way is there whole, or not at all.
The work is then finished in that file. It needs `fork`.
"""

import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from made_up import PAIRS, write_lines

import annotator
from annotator import Packet, Study
from annotator.lead.core.cache import results_cache
from annotator.store import backups
from annotator.store.file import File
from annotator.store.schema import STUDY

RATERS = ("r1", "r2", "r3")
ITEMS = 40
FILES = 5
ROWS = 300
NEWER = replace(
    STUDY,
    steps=(*STUDY.steps, "ALTER TABLE judgments ADD COLUMN later TEXT; UPDATE judgments SET later = note || note;"),
)


def items(name: str, number: int) -> Iterator[dict]:
    return ({"id": f"{name}-{n}", "text": f"Text {n}", "outputs": {"x": f"x{n}", "y": f"y{n}"}} for n in range(number))


def note(task: str) -> str:
    return task * 300  # Longer than a page.


def rating(folder: Path) -> Iterator[None]:
    with Packet.open(folder / "r1.packet") as packet:
        for task in packet.tasks():
            yield packet.submit(task, {"better": "tie" if packet.rater == "r1" else "A"}, note=note(task.id))


def rated(folder: Path) -> int:
    with Packet.open(folder / "r1.packet") as packet:
        done = [one for task in packet.tasks(include_done=True) if (one := packet.judgment(task))]
        assert all((one.answers, one.note) == ({"better": "tie"}, note(one.task)) for one in done)
        assert packet.progress().done == len(done)
    return len(done)


def adding(folder: Path) -> Iterator[object]:
    with Study.open(folder / "s.study") as study:
        yield from (study.add(folder / f"{number}.jsonl") for number in range(FILES))


def added(folder: Path) -> int:
    with Study.open(folder / "s.study") as study:
        files = Counter(row["id"].partition("-")[0] for row in study.rows("items") if len(row["outputs"]) == 2)
        assert files.pop("first") == ITEMS
        assert set(files.values()) <= {ROWS}
        assert (len(study.sources()), study.status().items) == (1 + len(files), ITEMS + files.total())
    return len(files)


def collecting(folder: Path) -> Iterator[object]:
    with Study.open(folder / "s.study") as study:
        yield from (study.collect(folder / f"{name}.packet") for name in RATERS)


def collected(folder: Path) -> int:
    with Study.open(folder / "s.study") as study:
        raters = Counter(row["rater"] for row in study.rows("judgments") if row["note"] == note(row["task"]))
        assert set(raters.values()) <= {ITEMS}
        assert sum(one.done for one in study.status().raters) == raters.total()
    return len(raters)


def ruling(folder: Path) -> Iterator[object]:
    with Study.open(folder / "s.study") as study:
        yield from (study.rule(case, {"better": "tie"}, by="expert-1", reason=case.item) for case in study.cases())


def ruled(folder: Path) -> int:
    with Study.open(folder / "s.study") as study:
        done = [row for row in study.rows("labels") if row["status"] == "adjudicated"]
        assert all((row["value"], row["reason"], row["expert"]) == ("tie", row["item"], "expert-1") for row in done)
        assert len(study.cases()) == ITEMS - len(done) == ITEMS - len(study.record.entries(kind="rulings"))
    return len(done)


def migrating(folder: Path) -> Iterator[None]:
    yield File.open(folder / "s.study", NEWER).close()


def migrated(folder: Path) -> int:
    with closing(File(folder / "s.study", STUDY)) as file:
        newer = file.value("PRAGMA user_version") == NEWER.version
        assert file.value("PRAGMA integrity_check") == "ok"
        assert newer == bool(file.value("SELECT count(*) FROM pragma_table_info('judgments') WHERE name = 'later'"))
        assert file.value(f"SELECT count(*) FROM judgments WHERE {'later = note || note' if newer else 1}") == 3 * ITEMS
    kept = [backup for backup in backups.listed(folder / "s.study") if backup.occasion == "upgrade"]
    assert kept or not newer
    for one in kept[:1]:
        assert annotator.verify(annotator.restore(one.path)).judgments == 3 * ITEMS
    return int(newer)


@dataclass(frozen=True)
class Scene:
    work: Callable[[Path], Iterator[object]]  # Yields when an action is acknowledged.
    count: Callable[[Path], int]  # The actions that the file has, each checked to be whole.
    actions: int
    verified: str = "s.study"


SCENES = {
    "rating": Scene(rating, rated, ITEMS, "r1.packet"),
    "adding": Scene(adding, added, FILES),
    "collecting": Scene(collecting, collected, len(RATERS)),
    "ruling": Scene(ruling, ruled, ITEMS),
    "migrating": Scene(migrating, migrated, 1, ""),
}


def prepare(root: Path) -> None:
    """A folder for each scene to start from."""
    (now := root / "now").mkdir()
    with Study.create(now / "s.study", PAIRS) as study:
        study.add(write_lines(now / "first.jsonl", items("first", ITEMS)))
        study.assign(RATERS)
        study.packets(now)
    for number in range(FILES):
        write_lines(now / f"{number}.jsonl", items(str(number), ROWS))
    for name in ("rating", "adding"):
        shutil.copytree(now, root / name)
    for name in RATERS:
        with Packet.open(now / f"{name}.packet") as packet:
            for task in packet.tasks():
                packet.submit(task, {"better": "tie" if name == "r1" else "A"}, note=note(task.id))
    shutil.copytree(now, root / "collecting")
    list(collecting(now))
    for name in ("ruling", "migrating"):
        shutil.copytree(now, root / name)


def run(scene: Scene, folder: Path, seconds: float | None) -> tuple[int, bool]:
    """Gives the actions that were acknowledged, and whether the process was still at work when it was killed."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            for _ in scene.work(folder):
                os.write(writing, b".")
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the work failed by itself"
    with os.fdopen(reading, "rb") as pipe:
        return len(pipe.read()), bool(status)


def kill_often(root: Path, name: str, times: int, chance: random.Random) -> None:
    scene = SCENES[name]
    folder = root / "trial"
    kills = 0
    in_a_transaction = 0

    def fresh() -> Path:
        shutil.rmtree(folder, ignore_errors=True)
        return Path(shutil.copytree(root / name, folder))

    start = fresh() and time.perf_counter()
    assert run(scene, folder, None) == (scene.actions, False)
    longest = time.perf_counter() - start
    while kills < times:
        acknowledged, killed = run(scene, fresh(), seconds := chance.uniform(0, longest))
        if not killed:
            longest = (longest + seconds) / 2
            continue
        kills += 1
        in_a_transaction += any(folder.glob("*-journal"))
        if scene.verified:
            found = annotator.verify(folder / scene.verified)
            assert found.sound and not found.notices, found
        assert scene.count(folder) in (acknowledged, acknowledged + 1), f"{name}: an acknowledged action is lost"
        list(scene.work(folder))
        assert scene.count(folder) == scene.actions
    print(f"{name}: {kills} kills, {in_a_transaction} of them in the middle of a write; nothing lost", flush=True)


def main(times: int) -> None:
    results_cache.KEPT_FROM = 0  # So that the results cache is being written too.
    with tempfile.TemporaryDirectory() as name:
        prepare(root := Path(name))
        for scene in SCENES:
            kill_often(root, scene, -(-times // len(SCENES)), random.Random(scene))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
