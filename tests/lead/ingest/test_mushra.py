"""The hidden reference and the low-pass anchors of a MUSHRA test."""

import io

import numpy as np
import pytest
import soundfile
from scipy import signal
from studies import make_study

from annotator import InputError, Packet
from annotator.media.audio import mushra_anchors

SETTINGS = {
    "fields": [{"name": "original", "kind": "audio"}],
    "outputs": {"kind": "audio", "show": "all", "hidden_reference": "original", "anchors": [3500, 7000]},
    "questions": [{"name": "quality", "type": "scale", "about": "output", "min": 0, "max": 100}],
    "plan": {"overlap": 1},
}
ITEM = {"id": "q1", "original": "original.wav", "outputs": {"model-x": "x.wav"}}


def noise(path, rate=48_000, subtype="PCM_16", seed=0):
    soundfile.write(path, np.random.default_rng(seed).uniform(-0.4, 0.4, (rate, 2)), rate, subtype)
    return path.read_bytes()


def samples(data):
    return soundfile.read(io.BytesIO(data))[0]


@pytest.mark.parametrize("cutoff", [3500, 7000])
def test_an_anchor_is_flat_up_to_its_cut_off_and_silent_soon_after(tmp_path, cutoff):
    reference = noise(tmp_path / "a.wav")
    before = samples(reference)[:, 1]
    after = samples(mushra_anchors.make(reference, cutoff)[0])[:-1, 1]
    hertz, (was, now) = signal.welch(np.array([before, after]), 48_000, "blackmanharris", 4096)
    gain = 10 * np.log10(now / was)
    assert np.abs(gain[(hertz > 50) & (hertz <= cutoff)]).max() < 0.1
    assert gain[hertz >= cutoff * 8 / 7].max() < -50
    assert signal.correlate(before, after).argmax() == len(before) - 1  # No delay to hear when switching.


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_the_hidden_reference_has_the_reference_s_samples(tmp_path, subtype):
    reference = noise(tmp_path / "a.wav", subtype=subtype)
    assert np.array_equal(samples(mushra_anchors.make(reference, 0)[0])[:-1], samples(reference))


@pytest.fixture
def clips(tmp_path):
    noise(tmp_path / "original.wav")
    noise(tmp_path / "x.wav", seed=1)
    return tmp_path


def test_no_id_or_name_in_a_packet_tells_the_hidden_reference(clips):
    (path,) = make_study(clips, SETTINGS, [ITEM], "r1").packets(clips / "out")
    assert not [word for word in (b"hidden", b"anchor", b"model-x", b".wav") if word in path.read_bytes()]
    with Packet.open(path) as packet:
        (task,) = packet.tasks()
        assert len({clip.id for clip in (task.fields["original"], *task.outputs.values())}) == 5


@pytest.mark.parametrize("name", ["items.jsonl", "items.csv"])
@pytest.mark.parametrize("own", [{}, {"anchor-3500": "x.wav"}], ids=["made", "one given"])
def test_exported_items_are_added_again_with_the_same_controls(clips, name, own):
    study = make_study(clips, SETTINGS, [ITEM | {"outputs": ITEM["outputs"] | own}], "r1")
    study.export("items", clips / name)
    assert study.add(clips / name).unchanged == 1
    copy = make_study(clips, SETTINGS, name="copy")
    copy.add(clips / name)
    copy.assign("r1")
    first, second = (
        sorted(clip.id for clip in next(one.rate_as("r1").tasks()).outputs.values()) for one in (study, copy)
    )
    assert first == second
    assert list(copy.labels()["system"]) == ["anchor-3500", "anchor-7000", "hidden-reference", "model-x"]


def test_a_reference_with_too_few_samples_a_second_is_refused(clips):
    noise(clips / "original.wav", 16_000)
    with pytest.raises(InputError, match=r"line 1.*16000 Hz.*anchor at 7000"):
        make_study(clips, SETTINGS, [ITEM])
