"""Writes packets of photos for 12 raters, and measures the memory, a guideline update and a simulated rater's return.

python benchmarks/packets.py [PHOTOS...]
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SETTINGS = {
    "title": "Photos",
    "fields": [{"name": "photo", "kind": "image"}],
    "questions": [{"name": "label", "type": "choice", "options": ["yes", "no"]}],
}
RATERS = [f"r{n}" for n in range(1, 13)]
LIMITS = {"whole": {}, "batches": {"max_megabytes": 25}, "scaled": {"max_megabytes": 25, "max_pixels": 400}}


def build(folder: Path, photos: int) -> None:
    import numpy as np
    from PIL import Image

    from annotator import Study

    chance = np.random.default_rng(1)
    picture = Image.fromarray(chance.integers(0, 255, (30, 40, 3), dtype=np.uint8)).resize((800, 600))
    with (folder / "items.jsonl").open("w", encoding="utf-8") as out:
        for n in range(photos):
            picture.paste(Image.fromarray(chance.integers(0, 255, (16, 16, 3), dtype=np.uint8)))
            picture.save(folder / f"{n}.jpg")
            out.write(json.dumps({"id": f"p{n}", "photo": f"{n}.jpg"}) + "\n")
    with Study.create(folder / "photos.study", SETTINGS, guideline="Look closely. " * 1000, seed=1) as study:
        study.add(folder / "items.jsonl")
        study.assign(RATERS)
    for path in folder.glob("*.jpg"):
        path.unlink()


def send(folder: Path, how: str) -> None:
    from annotator import Packet, Study

    with Study.open(folder / "photos.study") as study, tempfile.TemporaryDirectory(dir=folder) as out:
        study.post.limits(**LIMITS[how])
        start = time.process_time()
        sizes = [path.stat().st_size for path in study.packets(out)]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"  {how}: {len(sizes)} files, {sum(sizes) / 1e6:,.0f} MB, the largest {max(sizes) / 1e6:.1f} MB; "
            f"{time.process_time() - start:.0f} s of CPU, {peak:.0f} MB of memory"
        )
        if how == "whole":
            study.publish_guideline(study.guideline.text + "And once more.")
            update = max(path.stat().st_size for path in study.post.send(out, update=True).paths)
            with Packet.open(Path(out) / "r1.packet") as packet:
                for task in packet.tasks():
                    packet.submit(task, {"label": "yes"}, seconds=2)
                size = packet.write_return().stat().st_size
                done = packet.progress().done
            print(
                f"  an update of the 14 KB guideline: {update / 1e3:.0f} KB; a return of {done:,}: {size / 1e6:.1f} MB"
            )


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--build"]:
        build(Path(arguments[1]), int(arguments[2]))
    elif arguments[:1] == ["--send"]:
        send(Path(arguments[1]), arguments[2])
    else:
        for photos in arguments or ["2000", "20000"]:
            print(f"{int(photos):,} photos", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                # Each in a process of its own, so that the peak is its own.
                for step in (["--build", folder, photos], *(["--send", folder, how] for how in LIMITS)):
                    subprocess.run([sys.executable, __file__, *step], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
