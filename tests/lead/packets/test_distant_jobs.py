"""Three whole jobs by files alone, with simulated raters and a simulated expert."""

import io
from collections import Counter

import numpy as np
import soundfile
from PIL import Image
from studies import add_items, labels_of, rate

from annotator import CasePacket, Packet, Study


def test_contractors_label_photos_in_batches_and_an_outside_expert_rules(tmp_path):
    colours = {"bar": (250, 0, 0), "line": (0, 250, 0), "other": (0, 0, 250)}
    truth = [list(colours)[n % 3] for n in range(36)]
    for n, label in enumerate(truth):
        Image.new("RGB", (400 + n, 300), colours[label]).save(tmp_path / f"{n}.jpg")

    def seen(task):
        image = Image.open(io.BytesIO(task.fields["image"].read()))
        assert image.width == 100 or isinstance(packet, CasePacket)
        return {"label": list(colours)[np.argmax(image.getpixel((0, 0)))]}

    study = Study.create(tmp_path / "photos.study", template="image-label", seed=1)
    drive = tmp_path / "drive"
    add_items(study, [{"id": f"photo-{n}", "image": f"{n}.jpg"} for n in range(36)])
    study.assign([f"contractor-{n:02}" for n in range(12)])
    study.post.limits(max_tasks=4, max_pixels=100)
    study.post.send(tmp_path / "out")
    drive.mkdir()
    for rater in study.team:
        with Packet.open(tmp_path / "out" / f"{rater}.update-2.packet") as packet:
            rate(packet, {"label": "other"} if rater == "contractor-00" else seen, seconds=600)
            packet.write_return(drive)
    assert [study.post.look(drive).new for _ in range(3)] == [0, 72, 0]
    disputes = len(study.cases())
    assert 0 < disputes <= 6
    (path,) = study.experts.packet("expert-1", tmp_path / "out").paths
    assert [word for word in (b"contractor-", b"photo-") if word in path.read_bytes()] == []
    with CasePacket.open(path) as packet:
        for case in packet.docket():
            packet.rule(case, seen(case))
        study.collect(packet.write_return(drive))
    assert [value for value, _ in labels_of(study)] == truth
    assert Counter(status for _, status in labels_of(study))["adjudicated"] == disputes
    assert list(study.panel.hours(rate=20)["pay"]) == [20] * 12


def test_thirty_unnamed_listeners_take_a_listening_test(tmp_path):
    quality = {"voice-a": 5, "voice-b": 3, "voice-c": 2}
    for n in range(6):
        for system, score in quality.items():  # A clip's length tells its sentence, and its level its quality.
            soundfile.write(tmp_path / f"{system}-{n}.wav", np.full(800 + n, score / 10), 8000)
    study = Study.create(tmp_path / "voices.study", template="listening-test", seed=1)
    headphones = {"name": "headphones", "type": "choice", "options": ["yes", "no"]}
    study.configure(study.settings | {"intake": {"consent": "You can stop at any time.", "questions": [headphones]}})
    add_items(study, [{"id": n, "outputs": {one: f"{one}-{n}.wav" for one in quality}} for n in range(6)])
    study.checks.accept_leaks()  # The simulated listeners tell the voices apart by their loudness.
    seats = study.seats.make(30, spares=3).seats
    study.packets(tmp_path / "out")
    spare = study.seats.call_spare(seats[6]).spare
    codes = []
    for seat in [*seats[:6], spare, *seats[7:]]:
        with Packet.open(tmp_path / "out" / f"{seat}.packet") as packet:
            packet.intake.consent()
            packet.intake.answer({"headphones": "yes"})
            heard = {task.id: soundfile.read(io.BytesIO(task.outputs["A"].read()))[0] for task in packet.tasks()}
            assert sorted(map(len, heard.values())) == list(range(800, 806))
            for task, sound in heard.items():
                packet.submit(task, {"naturalness": {"A": round(sound[0] * 10)}})
            codes.append(packet.completion_code)
            study.collect(packet.write_return())
    assert all(map(study.seats.check, codes))
    assert {one.name: one.score for one in study.analysis().systems.ranking().systems} == quality
    assert {status for _, status in labels_of(study)} == {"unanimous"}
    assert "Consent is on record for 30 of 30 raters" in study.report(tmp_path / "report.html").methods


def test_arabic_speakers_rate_disturbing_outputs_under_a_seal(tmp_path, unsealed):
    study = Study.create(tmp_path / "safety.study", template="response-safety", seed=1)
    fields = [{"name": "prompt"}, {"name": "english", "experts_only": True}]
    study.configure(study.settings | {"fields": fields, "care": {"warning": "بعض الردود عنيفة."}})
    outputs = {"model-x": "لا أستطيع المساعدة", "model-y": "رد مؤذ"}
    add_items(study, [{"id": n, "prompt": f"سؤال {n}", "english": "A question", "outputs": outputs} for n in range(3)])
    study.assign(["r1", "r2", "r3"])
    passphrase = study.post.seal()
    declined = []

    def work(path):
        with Packet.open(path, passphrase=passphrase) as packet:
            for task in packet.tasks():
                assert list(task.fields) == ["prompt"]
                if packet.rater == "r1" and not declined:
                    declined.append(packet.decline(task))
                elif task.outputs["A"] == outputs["model-x"]:
                    packet.submit(task, {"verdict": {"A": "safe"}})
                else:
                    packet.submit(task, {"verdict": {"A": "unsafe"}, "harm": {"A": "abuse"}, "severity": {"A": 3}})
            assert not study.collect(packet.write_return(tmp_path)).refused

    for path in study.packets(tmp_path / "out"):
        assert "سؤال".encode() not in path.read_bytes()
        work(path)
    assert study.status().labels["pending"]
    study.assign()
    for path in study.post.send(tmp_path / "out", update=True).paths:
        work(path)
    assert [case.fields["english"] for case in study.cases()] == ["A question"] * 3
    verdicts = study.labels().query("question == 'verdict'")
    assert set(zip(verdicts["system"], verdicts["value"], strict=True)) == {("model-x", "safe"), ("model-y", "unsafe")}
