import copy
import json
import pickle

import pytest

from annotator import InputError
from annotator.base.messages import Count, Cure, Message, joined

CURE = Cure("Give --level {0}.", "ordinal", window="Choose the level “{0}”.")
MESSAGE = Message("{0} has {1}. {2}", "{braces}.csv", Count(1200, "row"), CURE)


def test_a_message_is_its_english_for_the_command_line():
    assert MESSAGE == "{braces}.csv has 1,200 rows. Give --level ordinal."
    assert json.loads(json.dumps(MESSAGE)) == MESSAGE


def test_an_error_keeps_the_parts_of_its_message():
    assert str(InputError(MESSAGE)).arguments[2].window == CURE.window


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda message: pickle.loads(pickle.dumps(message))])
def test_a_copy_keeps_the_parts(copied):
    message = copied(MESSAGE)
    assert message == MESSAGE
    assert message.arguments[1].number == 1200
    assert message.arguments[2].window == CURE.window


def test_joining_leaves_out_empty_parts_and_keeps_the_others_whole():
    message = joined(["It has {no} level.", "", CURE])
    assert message == "It has {no} level. Give --level ordinal."
    assert message.arguments[1] is CURE


def test_a_copy_of_joined_messages_keeps_the_separator():
    message = pickle.loads(pickle.dumps(joined(["{a}", CURE], ": ")))
    assert message == "{a}: Give --level ordinal."
    assert message.separator == ": "
