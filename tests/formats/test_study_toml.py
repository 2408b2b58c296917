"""Reading study.toml and its guideline."""

import pytest

from annotator.base.errors import InputError
from annotator.formats import study_toml


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Оценка качества ответов на вопросы пользователей по русской истории", "cp1251"), ("Café", "cp1252")],
)
def test_settings_in_another_encoding_are_told_to_be_saved_as_utf8(tmp_path, title, encoding):
    path = tmp_path / "study.toml"
    path.write_text(f'# Settings\ntitle = "{title}"\n', encoding=encoding)
    with pytest.raises(InputError) as raised:
        study_toml.read(path)
    assert str(raised.value) == f"{path}, line 2: this is not UTF-8 text. Save the file as UTF-8."
