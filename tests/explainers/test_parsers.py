"""Whatever a parser is given, it gives something sound or a plain error."""

import json
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from explainers.core.errors import ExplainerError
from explainers.core.files import parse_config
from explainers.core.words_file import parse_words
from explainers.tasks.failure_rules import read_rule
from tests.damage import damaged

YAML = b"lanes_count: 4\nobservation:\n  type: Kinematics\n  features: [x, y]\n"
JSON = b'{"lanes_count": 4, "observation": {"type": "Kinematics"}}'


@given(damaged(YAML) | damaged(JSON))
@example(b"a: !!bool b")
@example(b"a: !!timestamp b")
@example(b"a: !!int")
@example(rb'a: "\Uffffffff"')
def test_a_settings_file_gives_plain_data(content):
    with suppress(ExplainerError):
        written = json.dumps(parse_config(content, "settings.yaml"))
        assert json.dumps(parse_config(written.encode(), "again")) == written


@given(damaged(b'acter:\n  happened: "Was geschah"\n'))
@example(rb'acter.happened: "\Uffffffff"')
def test_a_words_file_gives_words_that_can_be_saved(content):
    with suppress(ExplainerError):
        words = parse_words(content, "words.yaml")
        assert parse_words(json.dumps({"acter": "", **words.replaced}).encode(), "again") == words


@given(st.sampled_from([b"low_reward:below=-2,after=50", b"speeding:limit=30"]).flatmap(damaged))
def test_a_failure_rule_is_read_back_from_its_name(content):
    try:
        name = read_rule(content.decode(errors="replace")).name
    except ExplainerError:
        return
    assert read_rule(name).name == name
