"""What every kind of medium must do."""

import encoders
import pytest

from annotator import InputError
from annotator.media.registry import MEDIA_KINDS
from annotator.media.traits import Description
from annotator.model.settings import Kind, medium_kind

# Two encoders of each kind, which differ in their encoding and in their form.
SAMPLES = {
    Kind.IMAGE: (encoders.image("png"), encoders.image("jpg", size=(64, 48))),
    Kind.AUDIO: (encoders.clip("wav"), encoders.clip("flac", rate=16_000)),
}
every_kind = pytest.mark.parametrize("media_kind", MEDIA_KINDS.values(), ids=list(MEDIA_KINDS))


def cleaned_samples(media_kind):
    return [media_kind.clean(encode(1)[1]) for encode in SAMPLES[media_kind.kind]]


def form_of(media_kind, data):
    return media_kind.form_traits(data, media_kind.extent(data), compared=False, with_loudness=False)


def test_every_kind_of_medium_is_registered_and_has_samples():
    assert set(MEDIA_KINDS) == set(SAMPLES) == {kind for kind in Kind if kind.is_media}


def test_no_ending_belongs_to_two_kinds():
    endings = [ending for media_kind in MEDIA_KINDS.values() for ending in media_kind.endings]
    assert len(endings) == len(set(endings))


@every_kind
def test_a_cleaned_file_has_a_media_type_of_its_kind_and_stays_as_it_is(media_kind):
    for data, media_type in cleaned_samples(media_kind):
        assert medium_kind(media_type) is media_kind.kind
        assert media_kind.clean(data) == (data, media_type)


@every_kind
def test_a_file_of_another_kind_is_refused(media_kind):
    others = [encoders_of_kind[0](1)[1] for kind, encoders_of_kind in SAMPLES.items() if kind is not media_kind.kind]
    for data in [b"plain text", *others]:
        with pytest.raises(InputError):
            media_kind.clean(data)


@every_kind
def test_reencoding_gives_one_media_type_and_keeps_each_form(media_kind):
    files = [data for data, _ in cleaned_samples(media_kind)]
    encoding = media_kind.common_encoding(files)
    reencoded = [media_kind.reencode(data, encoding) for data in files]
    assert len({media_type for _, media_type in reencoded}) == 1
    assert [form_of(media_kind, data) for data, _ in reencoded] == [form_of(media_kind, data) for data in files]


@every_kind
def test_levelling_gives_one_form(media_kind):
    files = {media_type: data for data, media_type in cleaned_samples(media_kind)}
    first, second = [Description(form_of(media_kind, data), [], media_kind.extent(data)) for data in files.values()]
    assert first.form != second.form
    levelled = media_kind.level(
        files,
        lambda name, value: min(value(first), value(second)),
        lambda: media_kind.common_encoding(files.values()),
        change_extent=True,
    )
    assert [form_of(media_kind, data) for data, _ in levelled.values()] == [second.form, second.form]
