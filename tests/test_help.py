"""The list of commands, and shell completion."""

import pytest
from click.shell_completion import BashComplete

from sqltree_cli.main import COMMANDS, cli


def completions(*words):
    return BashComplete(cli, {}, "sqltree", "_SQLTREE_COMPLETE").get_completions(list(words[:-1]), words[-1])


def test_no_summary_is_cut_short_in_80_columns(run):
    summaries = run("--help").stdout.split("Commands:\n")[1].splitlines()
    assert len(summaries) == len(COMMANDS)
    assert [line for line in summaries if line.endswith("...") or len(line) > 78] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_options_that_take_a_file_complete_its_name(name):
    options = [option for option in cli.get_command(None, name).params if option.metavar in ("FILE", "FILE|URL", "URL")]
    assert options
    for option in options:
        assert [item.type for item in completions(name, option.opts[0], "")] == ["file"], option.name


def test_choices_complete():
    assert [item.value for item in completions("fit", "--preset", "na")] == ["na-tree"]
