"""Video is refused in plain words, and no path of a file is shown as an output."""

import io
import json

import av
import numpy as np
import pytest
from PIL import Image

from annotator import Study
from annotator.base.errors import InputError
from annotator.lead.ingest.columns import column_detection, column_settings
from annotator.lead.ingest.setup import study_start
from annotator.media import video
from annotator.media.audio import audio_files
from annotator.tables import inspect
from tests import encoders

PATCH = "--- a/calc.py\n+++ b/calc.py\n@@ -1 +1 @@\n-    return 1\n+    return 0\n"


def movie(container="mp4", codec="mpeg4", *, cover=False):
    """Make a second of sound with a picture, which moves unless it is a `cover`."""
    saved = io.BytesIO()
    with av.open(saved, "w", format=container) as target:
        sound = target.add_stream("aac", rate=encoders.RATE, layout="mono")
        picture = target.add_stream("mjpeg" if cover else codec, rate=5)
        picture.width = picture.height = 32
        if cover:
            picture.pix_fmt = "yuvj420p"
            picture.disposition = av.stream.Disposition.attached_pic
        for shade in range(1 if cover else 5):
            target.mux(picture.encode(av.VideoFrame.from_ndarray(np.full((32, 32, 3), 40 * shade, np.uint8))))
        target.mux(picture.encode(None))
        frame = av.AudioFrame.from_ndarray(encoders.sound(1)[None], format="fltp", layout="mono")
        frame.sample_rate = encoders.RATE
        frame.pts = 0
        target.mux(sound.encode(frame))
        target.mux(sound.encode(None))
    return saved.getvalue()


def write(path, data=b"x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def table(folder, cells, files=None, **more):
    """Write an item for each of `cells`, or three from a pattern. Each file gets `files`."""
    if isinstance(cells, str):
        cells = [cells.replace("ID", f"p{number}") for number in range(3)]
    rows = []
    for number, cell in enumerate(cells):
        outputs = {system: cell.replace("SYSTEM", system) for system in ("north", "south")}
        rows.append({"id": f"p{number}", "prompt": f"Move the square, take {number}", "outputs": outputs, **more})
        for output in outputs.values() if files else ():
            write(folder / output, files)
    return write(folder / "items.jsonl", "\n".join(map(json.dumps, rows)).encode())


@pytest.fixture
def new_study(tmp_path):
    studies = []

    def create(kind="markdown"):
        settings = {
            "fields": [{"name": "prompt", "kind": "text"}],
            "outputs": {"kind": kind, "show": "one"},
            "questions": [{"name": "good", "type": "choice", "prompt": "Good?", "options": ["yes", "no"]}],
        }
        studies.append(Study.create(tmp_path / f"{len(studies)}.study", settings))
        return studies[-1]

    yield create
    for study in studies:
        study.close()


@pytest.mark.parametrize("kind", ["text", "markdown", "code", "chat", "image", "audio"])
@pytest.mark.parametrize("options", [{}, {"skip_bad": True}, {"update": True}], ids=str)
def test_paths_of_videos_are_refused_whatever_the_outputs_kind(new_study, tmp_path, kind, options):
    study = new_study(kind)
    with pytest.raises(InputError, match="Video is not supported"):
        study.add(table(tmp_path, "SYSTEM/ID.mp4", movie()), **options)


@pytest.mark.parametrize(
    "cell", ["ID.MOV", r"C:\runs\ID.avi", "https://example.org/v/ID.webm?sig=a.b", "x/take ID.mkv"]
)
def test_videos_that_are_not_on_disk_are_refused_too(new_study, tmp_path, cell):
    with pytest.raises(InputError, match="Video is not supported"):
        new_study().add(table(tmp_path, cell))


def test_a_field_of_videos_is_refused_and_hidden_metadata_stays(new_study, tmp_path):
    study = new_study()
    items = table(tmp_path, "An answer to ID.", clip="clips/a.mp4")
    with pytest.raises(InputError, match="Video is not supported"):
        study.add(items, columns={"prompt": "clip"})
    assert study.add(items).items == 3
    assert video.UNSUPPORTED in inspect([items])[0].notes[0]


@pytest.mark.parametrize("given", ["v", "v/north", "v/north/p1.mp4"])
def test_a_video_and_folders_of_them_are_refused(new_study, tmp_path, given):
    for name in ("north/p1.mp4", "south/p1.mp4", "north/p1.txt", "south/p1.txt"):
        write(tmp_path / "v" / name)
    path = tmp_path / given
    for attempt in (
        lambda: new_study().add(path),
        lambda: new_study().add(path, per_system=True),
        lambda: inspect([path]),
        lambda: Study.convert(tmp_path / "new.study", path),
    ):
        with pytest.raises(InputError, match="Video is not supported"):
            attempt()


def test_videos_beside_a_table_are_named_in_the_preview(tmp_path):
    write(tmp_path / "prompts.csv", b"id,prompt\np1,Move the square\n")
    write(tmp_path / "north" / "p1.mp4")
    assert video.UNSUPPORTED in inspect([tmp_path])[0].notes[0]


def test_images_go_in_beside_the_videos_that_they_were_made_from(tmp_path):
    for name in ("a", "b", "c"):
        Image.new("RGB", (8, 8), "red").save(write(tmp_path / "v" / f"{name}.gif"))
        write(tmp_path / "v" / f"{name}.mp4")
    write(tmp_path / "v" / "stray.mp4")
    with Study.create(tmp_path / "a.study", template="image-label") as study:
        added = study.add(tmp_path / "v")
    assert added.items == 3
    assert any("stray.mp4. Video is not supported" in notice for notice in added.notices)


@pytest.mark.parametrize("container", ["mp4", "mov", "matroska", "avi"])
def test_a_clip_with_a_moving_picture_is_refused_whatever_its_name(new_study, tmp_path, container):
    with pytest.raises(InputError, match="Video is not supported"):
        new_study("audio").add(table(tmp_path, "SYSTEM/ID.m4a", movie(container)))


@pytest.mark.parametrize("ending", ["m4a", "mp4"])
def test_sound_with_cover_art_is_audio(new_study, tmp_path, ending):
    data = movie(cover=True)
    with av.open(io.BytesIO(data)) as container:
        assert container.streams.video
    items = table(tmp_path, f"SYSTEM/ID.{ending}", data)
    assert new_study("audio").add(items).outputs == 6
    assert inspect([items])[0].columns[-1].kind == "audio"


def test_a_webm_file_that_holds_only_sound_is_audio(new_study, tmp_path):
    _, data = encoders.ffmpeg("webm", "libopus")(1)
    assert new_study("audio").add(table(tmp_path, "SYSTEM/ID.webm", data)).outputs == 6
    cleaned, _ = audio_files.clean(data)
    assert audio_files.decode(cleaned).seconds == pytest.approx(1, abs=0.03)
    assert b"Lav" not in cleaned


@pytest.mark.parametrize(
    ("cells", "files", "cure"),
    [
        ("out/SYSTEM/ID.png", None, 'kind = "image"'),
        ("https://example.org/7/ID.wav", None, 'kind = "audio"'),
        ("SYSTEM_ID.pdf", None, "text in its cell"),
        ("https://example.org/SYSTEM/ID.pdf", None, "text in its cell"),
        ("ID.patch", b"x", "text in its cell"),
        ("gen/SYSTEM/ID.py", None, "text in its cell"),
        ("gen/ID.json", b"x", "text in its cell"),
        ("runs/ID.traj", None, "new --from"),
        (["Yes.", "No.", "SYSTEM/3.png"], None, 'kind = "image"'),
    ],
)
def test_paths_of_other_files_are_refused_as_text_outputs(new_study, tmp_path, cells, files, cure):
    with pytest.raises(InputError, match=cure):
        new_study().add(table(tmp_path, cells, files))


def test_a_correction_cannot_turn_an_output_into_a_path(new_study, tmp_path):
    study = new_study()
    study.add(table(tmp_path, ["Yes.", "No.", "Perhaps."]))
    with pytest.raises(InputError, match="Video is not supported"):
        study.add(table(tmp_path, ["Yes.", "No.", "SYSTEM/3.mp4"]), update=True)


@pytest.mark.parametrize(
    ("cells", "files"),
    [
        (["src/calc.py", "README.md", "src/io.py", "setup.py", "src/maps/north.py"], b"x"),
        (["logo.png", "report.pdf", "config.json"], None),
        (["src/app.ts", "static/logo.png", "src/index.ts"], None),
        (["It is intro.mp4", "Save it as out/SYSTEM/a.png", "Run ffmpeg -i a.mov b.mp4"], None),
        (["3.14", "https://example.org/talk.mp4", "example.mov is the file."], None),
        (["https://example.org/pdf/p0.pdf", "https://example.org/p1.docx", "https://example.org/north/3.pdf"], None),
        (["`clips/a.mp4`", "`clips/b.mp4`"], None),
    ],
)
def test_answers_that_only_name_a_file_go_in(new_study, tmp_path, cells, files):
    assert new_study().add(table(tmp_path, cells, files)).outputs == 2 * len(cells)


def test_a_column_of_patches_is_taken_for_code_in_the_language_diff(tmp_path):
    batches = column_detection.guess(inspect([table(tmp_path, [PATCH, PATCH, "I could not fix it."])]), outputs=True)
    outputs = column_settings.adapted(study_start.starting_settings("pairwise-preference"), batches)["outputs"]
    assert outputs["kind"] == "code"
    assert outputs["language"] == "diff"


def test_a_folder_of_patches_for_each_system_goes_in(new_study, tmp_path):
    study = new_study("code")
    study.add(write(tmp_path / "items.csv", b"id,prompt\np1,Fix the mean\n"))
    write(tmp_path / "fixes" / "north" / "p1.patch", PATCH.encode())
    write(tmp_path / "fixes" / "south" / "p1.diff", PATCH.encode())
    assert study.add(tmp_path / "fixes", per_system=True).outputs == 2
