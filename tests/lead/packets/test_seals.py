"""Sealed packets and returns."""

import pytest
from click.testing import CliRunner
from pyrage import passphrase as age
from studies import add_items, make_study, rate, text_items, text_settings

from annotator import FileError, InputError, Packet, PassphraseError
from annotator.cli import main

CAT = {"label": "cat"}


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, text_settings(overlap=1), text_items(2), ["r1"])


def test_a_sealed_job_leaves_nothing_readable_once_the_rater_removes_their_copy(study, tmp_path, unsealed):
    phrase = study.post.seal()
    out = tmp_path / "out"
    (sent,) = study.packets(out)
    assert sent.name == "r1.packet.age"
    assert age.decrypt(sent.read_bytes(), phrase).startswith(b"SQLite")
    with Packet.open(sent, passphrase=f" {phrase}\n") as packet:
        rate(packet, CAT)
        with pytest.raises(InputError, match="would be lost"):
            packet.remove()
    assert packet.path.is_relative_to(unsealed)
    add_items(study, text_items(1, 3))
    study.assign()
    study.post.seal("another long passphrase")
    (update,) = study.post.send(out, update=True).paths
    with Packet.open(update, passphrase="another long passphrase") as packet:
        assert (packet.progress().done, packet.progress().left) == (2, 1)
        returned = packet.write_return()
        packet.remove()
    assert list(unsealed.iterdir()) == []
    assert returned == out / "r1.return.packet.age"
    assert not any(b"Text 1" in path.read_bytes() or b"SQLite" in path.read_bytes() for path in out.iterdir())
    study.post.stop_sealing()
    assert str(study.collect(out)) == f"{returned}: 2 new judgments from r1."
    listed = {one.path: one.state for one in study.record.erase_rater("r1", dry_run=True).copies}
    assert listed[returned] == listed[sent] == "is sealed, and may hold it"


def test_a_wrong_passphrase_and_a_tampered_seal_each_give_a_sentence_and_leave_nothing(study, tmp_path, unsealed):
    phrase = study.post.seal()
    sent = study.packet("r1", tmp_path / "r1.packet")
    with pytest.raises(PassphraseError, match="is sealed"):
        Packet.open(sent)
    with pytest.raises(PassphraseError, match="does not open"):
        Packet.open(sent, passphrase="not the passphrase")
    data = bytearray(sent.read_bytes())
    data[-5] ^= 1
    sent.write_bytes(data)
    with pytest.raises(FileError, match="changed or cut short"):
        Packet.open(sent, passphrase=phrase)
    assert "changed or cut short" in study.collect(sent).refused[0].refusal
    assert not unsealed.exists()
    with pytest.raises(FileError, match="this study did not write it"):
        study.packet("r1", sent)


@pytest.mark.real_seals
def test_a_packet_and_its_return_are_sealed_against_quick_guessing(study, tmp_path, unsealed):
    phrase = study.post.seal()
    sent = study.packet("r1", tmp_path / "r1.packet")
    with Packet.open(sent, passphrase=phrase) as packet:
        rate(packet, CAT)
        returned = packet.write_return()
    assert study.collect(returned).new == 2
    for path in (sent, returned):
        _, method, _, work_factor = path.read_bytes().split(b"\n")[1].split()
        assert method == b"scrypt"
        assert int(work_factor) >= 10  # pyrage starts at 10, and goes up until a guess takes a second.


def test_an_unsealed_packet_is_never_removed(study, tmp_path):
    packet = Packet.open(study.packet("r1", tmp_path / "r1.packet"))
    with pytest.raises(InputError, match="your only copy"):
        packet.remove()
    assert packet.path.exists()


def test_the_command_draws_a_passphrase_keeps_it_and_refuses_a_short_one(study):
    def run(*words, typed=None):
        return CliRunner().invoke(main, ["seal", str(study.path), *words], input=typed)

    assert run().stdout.strip() == run().stdout.strip() == study.post.passphrase
    assert "can be guessed" in run("--choose", typed="short\n").output
    run("--choose", typed="correct horse battery\n")
    assert study.post.passphrase == "correct horse battery"
    assert not any("horse" in str(one) for one in study.record.entries())
    run("--off")
    assert study.post.passphrase is None
