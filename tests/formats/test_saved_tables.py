"""Tables as Excel, MTurk and other programs save them: their encodings, short rows, repeated names and apostrophes."""

import csv
import gzip
import io
import tracemalloc

import pandas as pd
import pytest
from studies import make_study, text_settings

import annotator
from annotator import InputError
from annotator.formats.out import csv_writer
from annotator.formats.ratings import reader
from annotator.formats.table import streams, table_reader
from annotator.model.sources import TableFile

GERMAN = (
    "item;rater;label\r\n1;Jürgen;größtenteils richtig\r\n1;Jörg;größtenteils richtig\r\n2;Jürgen;völlig ungenügend\r\n"
)
MTURK = "HITId,AssignmentId,WorkerId,Input.text,Answer.tone,Approve,Reject\n"
MTURK_ROWS = "H1,A1,W1,Sun,glad\nH1,A2,W2,Sun,glad\nH2,A3,W1,Rain,sad\nH2,A4,W2,Rain,sad\n"


def written(folder, name, text, encoding="utf-8"):
    data = text.encode(encoding)
    (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder / name


def cells(path, **how):
    return [dict(row.cells) for row in table_reader.read(TableFile(path, **how))]


@pytest.fixture
def study(tmp_path):
    with make_study(tmp_path, text_settings()) as made:
        yield made


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_ratings_in_another_encoding_are_read_and_a_line_is_shown(tmp_path, encoding):
    notes = []
    _, ratings = reader.read(written(tmp_path, "a.csv", GERMAN, encoding), {}, notes=notes)
    assert [rating.text("rater") for rating in ratings] == ["Jürgen", "Jörg", "Jürgen"]
    assert encoding in notes[0]
    assert "1;Jürgen;größtenteils richtig" in notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf8_needs_no_note(tmp_path, encoding):
    assert table_reader.encoding_notes(TableFile(written(tmp_path, "a.csv", GERMAN, encoding))) == []


def test_a_given_encoding_replaces_the_guess(tmp_path):
    path = written(tmp_path, "a.csv", GERMAN, "mac-roman")
    assert cells(path, encoding="mac-roman")[2]["label"] == "völlig ungenügend"
    with pytest.raises(InputError, match="line 2"):
        cells(path, encoding="utf-8")


def test_standard_input_is_detected_too(tmp_path):
    assert cells(tmp_path / "input", data=GERMAN.encode("cp1252"))[2]["label"] == "völlig ungenügend"


@pytest.mark.parametrize(("name", "encoding"), [("a.csv", "utf-8"), ("a.csv.gz", "utf-8"), ("a.csv", "cp1252")])
def test_a_first_accent_after_megabytes_is_right_and_the_file_is_not_held(tmp_path, name, encoding):
    path = written(
        tmp_path, name, "id,text\n" + f"1,{'plain ' * 200}\n" * 7000 + "2,Für mich wäre das größer\n", encoding
    )
    streams.encoding(TableFile(written(tmp_path, "b.csv", GERMAN, "cp1252")))  # So that chardet's models are loaded.
    tracemalloc.start()
    try:
        streams.encoding(TableFile(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4_000_000  # The text has 8 MB.
    assert cells(path)[-1]["text"] == "Für mich wäre das größer"


@pytest.mark.parametrize(
    "text",
    [
        "a+AOk-b and +ZeVnLIqe-",  # As UTF-7 is written.
        "~{<:Ky2;S{#,NpJ)l6HK!#~}",  # As HZ is.
        "\x1b$B$3$s$K$A$O\x1b(B é",  # As ISO-2022-JP is.
        '<meta charset="windows-1251"> é',
        '<?xml version="1.0" encoding="shift_jis"?> a\\b~',
        "ID3 é",
        "GIF89a ü",
        "Ã© is é",
        "é",
    ],
)
def test_valid_utf8_is_never_taken_for_anything_else(tmp_path, text):
    path = written(tmp_path, "a.txt", text)
    assert cells(path) == [{"text": text}]
    assert streams.encoding(TableFile(path)) == "utf-8"


def test_a_character_across_two_blocks_is_still_utf8(tmp_path):
    text = "a" * (2**16 - 1) + "é" + "b" * 2**17
    assert cells(written(tmp_path, "a.txt", text)) == [{"text": text}]


def test_each_text_of_a_folder_has_its_own_encoding(study, tmp_path):
    (texts := tmp_path / "texts").mkdir()
    text = "Это очень хороший ответ на вопрос"
    for name, encoding in (("a.txt", "utf-8"), ("b.txt", "cp1251"), ("c.txt", "cp1251")):
        written(texts, name, text, encoding)
    (notice,) = study.add(texts).notices
    assert [row["text"] for row in study.rows("items")] == [text] * 3
    assert all(part in notice for part in ("b.txt", "c.txt", "cp1251", text))


def test_a_benchmark_in_another_encoding_says_so(tmp_path):
    path = written(tmp_path, "art_test.csv", "Où est le café préféré de René ?,Paris,Nice,Lyon,Metz,A\n", "cp1252")
    added = annotator.Study.convert(tmp_path / "a.study", path)
    assert any("cp1252" in notice and "café préféré" in notice for notice in added.notices)
    added = annotator.Study.convert(tmp_path / "b.study", path, encoding="cp1251")
    assert any("café".encode("cp1252").decode("cp1251") in notice for notice in added.notices)


def test_unicode_text_is_a_table_of_items_or_ratings(study, tmp_path):
    study.add(written(tmp_path, "a.txt", 'id\ttext\r\n1\t"Thé, noir\nfort"\r\n2\tEau\r\n', "utf-16"))
    assert [(row["id"], row["text"]) for row in study.rows("items")] == [("1", "Thé, noir\nfort"), ("2", "Eau")]
    _, ratings = reader.read(written(tmp_path, "b.txt", GERMAN.replace(";", "\t"), "utf-16"), {})
    assert [rating.text("rater") for rating in ratings] == ["Jürgen", "Jörg", "Jürgen"]


@pytest.mark.parametrize(
    ("lines", "encoding"),
    [(["One, two", "Three\tfour", "Five"], "utf-16"), (["\tOne", "\tTwo"], "utf-16"), (["a\tb", "c\td"], "utf-8")],
)
def test_plain_lines_stay_lines(tmp_path, lines, encoding):
    assert cells(written(tmp_path, "a.txt", "\n".join(lines), encoding)) == [{"text": line} for line in lines]


def test_a_raw_mturk_batch_gives_its_ratings_and_an_item_for_each_hit(study, tmp_path):
    path = written(tmp_path, "batch.csv", MTURK + MTURK_ROWS)
    _, ratings = reader.read(path, {"item": "HITId", "value": "Answer.tone"})
    assert [rating.text("value") for rating in ratings] == ["glad", "glad", "sad", "sad"]
    added = study.add(path)
    assert list(study.rows("items")) == [{"id": "H1", "text": "Sun"}, {"id": "H2", "text": "Rain"}]
    assert "'Answer.tone'" in added.understood[0]


@pytest.mark.parametrize("last", ["H3,A5,W1,Fog", "H3,A5,W1,Fog, mist,sad", 'H3,A5,W1,Fog,"sa'])
def test_a_ragged_or_cut_off_row_of_a_batch_is_refused(tmp_path, last):
    with pytest.raises(InputError, match="line 6"):
        cells(written(tmp_path, "batch.csv", MTURK + MTURK_ROWS + last))


def test_short_rows_under_other_columns_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 2"):
        cells(written(tmp_path, "a.csv", MTURK.replace("Approve,Reject", "note,seconds") + MTURK_ROWS))


def in_form(form, folder, header, rows):
    frame = pd.DataFrame(rows, columns=header)
    if form == "frame":
        return frame
    path = folder / f"a.{form}"
    (frame.to_csv if form == "csv" else frame.to_excel)(path, index=False)
    return path


@pytest.mark.parametrize("form", ["csv", "xlsx", "frame"])
def test_a_repeated_name_is_refused_only_if_it_is_used(study, tmp_path, form):
    rows = [[item, "p", rater, label, "q"] for item, label in (("1", "y"), ("2", "n")) for rater in "ab"]
    unused = in_form(form, tmp_path, ["item", "genre", "rater", "label", "genre"], rows)
    _, ratings = reader.read(table_reader.of(unused), {})
    assert [rating.text("value") for rating in ratings] == ["y", "y", "n", "n"]
    for header in (["item", "genre", "rater", "label", "label"], ["item", "x", "rater 1", "rater 2", "rater 1"]):
        with pytest.raises(InputError, match=f"two columns are called '{header[-1]}'"):
            list(reader.read(table_reader.of(in_form(form, tmp_path, header, rows)), {})[1])
    with pytest.raises(InputError, match="two columns are called 'text'"):
        study.add(in_form(form, tmp_path, ["text", "id", "text"], [["a", "1", "b"]]))
    study.add(in_form(form, tmp_path, ["id", "genre", "text", "genre"], [["1", "p", "Hello", "q"]]))
    assert list(study.rows("items")) == [{"id": "1", "text": "Hello", "genre": "p", "genre (repeat 1)": "q"}]


@pytest.mark.parametrize(
    ("encoding", "quoting", "other"),
    [
        ("utf-8", csv.QUOTE_MINIMAL, "a"),
        ("utf-8-sig", csv.QUOTE_MINIMAL, "a"),
        ("utf-8", csv.QUOTE_ALL, "a"),
        ("utf-8-sig", csv.QUOTE_ALL, "=y"),
    ],
)
def test_a_csv_from_elsewhere_keeps_its_apostrophes(tmp_path, encoding, quoting, other):
    out = io.StringIO(newline="")
    csv.writer(out, quoting=quoting).writerows([["text"], ["'=x"], [other]])
    assert cells(written(tmp_path, "a.csv", out.getvalue(), encoding)) == [{"text": "'=x"}, {"text": other}]


def test_our_own_csv_reads_back_exactly(tmp_path):
    rows = [{"=name": text} for text in ("=x", "'=x", '+"a"\r\nb', "-1", "'quoted'")]
    as_released = '\ufeff"\'=name"\r\n"\'=x"\r\n"\'\'=x"\r\n"\'+""a""\r\nb"\r\n"-1"\r\n"\'quoted\'"\r\n'
    out = io.StringIO(newline="")
    csv_writer.write(rows, ["=name"], out)
    assert out.getvalue() == as_released
    assert cells(written(tmp_path, "a.csv", as_released)) == rows


CHINESE = ("id,text\n" + "".join(f"{number},这是一个句子\n" for number in range(30))).encode()


@pytest.mark.parametrize("last", ["30,这是".encode()[:-1], "30,这是".encode()[:-1] + b"\n", b"30,a\xa0b\n"])
def test_a_damaged_byte_in_utf8_is_refused_with_its_line(tmp_path, last):
    with pytest.raises(InputError, match="line 32: this is not UTF-8"):
        cells(tmp_path / "a.csv", data=CHINESE + last)


@pytest.mark.parametrize("kept", [1, 2, 3])
def test_a_first_block_that_ends_inside_a_character_is_not_garbled(tmp_path, kept):
    start = "a" * (2**16 - kept)
    assert streams.start_text(TableFile(written(tmp_path, "a.txt", start + "😀\n"))) == start


@pytest.mark.parametrize("shift", ["", "x"])
def test_a_long_file_in_shift_jis_is_read_wherever_its_sample_ends(tmp_path, shift):
    text = "これは日本語の文章です。" * 1000
    path = written(tmp_path, "a.csv", f"id{shift},text\n" + f"10,{text}\n" * 30, "cp932")
    assert cells(path)[-1]["text"] == text


def test_the_mark_of_utf8_outranks_a_given_encoding(tmp_path):
    path = written(tmp_path, "a.csv", "item,label\n1,é\n", "utf-8-sig")
    assert cells(path, encoding="cp1252") == [{"item": "1", "label": "é"}]


@pytest.mark.parametrize("times", [1, 100])
@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        (["Très bien, à bientôt", "mañana"], "cp1252"),
        (["naïve"], "cp1252"),
        (["Søren"], "cp1252"),
        (["não"], "cp1252"),
        (["хороший ответ", "плохо"], "cp1251"),
        (["Odpowiedź jest błędna", "słaba jakość"], "cp1250"),
        (["良い回答です", "悪い"], "cp932"),
    ],
)
def test_a_few_words_in_a_code_page_are_read(tmp_path, texts, encoding, times):
    path = written(tmp_path, "a.csv", "id,text\n" + "".join(f'1,"{text}"\n' for text in texts * times), encoding)
    assert [row["text"] for row in cells(path)] == texts * times


@pytest.mark.parametrize("text", ["这是一个句子", "本文には異なる文字が上にある", "Привет"])
def test_utf16_without_any_ascii_is_read(tmp_path, text):
    assert cells(written(tmp_path, "a.txt", text, "utf-16")) == [{"text": text}]
