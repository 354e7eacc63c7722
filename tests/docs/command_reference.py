"""Writes docs/commands.md from the commands' own help. Run it with `make docs`."""

from pathlib import Path

import click

from bagwise.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"

INTRODUCTION = """\
<!-- Written by `make docs`, from tests/docs/command_reference.py and each command's help. -->
# Commands

`bagwise` and `python -m bagwise` are the same. FOLDER is a folder of images, at any depth. Results go to
standard output, and progress and warnings to standard error.
[The project](project.md#interruptions-and-several-processes) lists the exit statuses.

## Shell completion

To complete commands, options and choices with <kbd>Tab</kbd>, add one line to your shell's start-up file:

| File | Line |
| --- | --- |
| `~/.bashrc` (Bash 4.4 or later) | `eval "$(_BAGWISE_COMPLETE=bash_source bagwise)"` |
| `~/.zshrc`, after `compinit` | `eval "$(_BAGWISE_COMPLETE=zsh_source bagwise)"` |
| `~/.config/fish/completions/bagwise.fish` | `_BAGWISE_COMPLETE=fish_source bagwise \\| source` |
"""


def contexts(command=main, name="bagwise", parent=None):
    """The context of every command, each before its subcommands."""
    context = click.Context(command, parent, name, terminal_width=110, **command.context_settings)
    yield context
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from contexts(command.get_command(context, child), child, context)


def reference():
    sections = (f"## {own.command_path}\n\n```text\n{own.get_help()}\n```\n" for own in contexts())
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
