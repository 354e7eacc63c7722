import click

from tests.docs.command_reference import PAGE, contexts, reference


def test_the_page_is_up_to_date():
    assert PAGE.read_text("utf-8") == reference(), "run `make docs`"


def test_every_command_and_option_has_help():
    for context in contexts():
        options = [own for own in context.command.params if isinstance(own, click.Option)]
        assert all(own.help for own in [context.command, *options]), context.command_path
