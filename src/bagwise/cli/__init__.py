"""The `bagwise` command. Each subcommand is a module that parses, calls `Project` and prints.

These modules import the rest of the package inside their functions, so that `--help` is instant.
"""

import errno
import os
import sys
from importlib import import_module

import click

from bagwise.core.errors import BagwiseError

COMMANDS = (
    "demo",
    "check",
    "answer",
    "open",
    "serve",
    "search",
    "concept",
    "export",
    "index",
    "evaluate",
    "reproduce",
)


class UserError(click.ClickException):
    """Something that the user must mend."""

    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return import_module(f"bagwise.cli.{name}").command if name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BagwiseError as error:
            from bagwise.cli.messages import printable_lines

            raise UserError(printable_lines(str(error))) from error
        except MemoryError as error:
            raise UserError("The memory ran out. Close other programs, and run again to resume.") from error
        # Click would end Ctrl-C and a closed pipe with 1, which says that a gate failed.
        except KeyboardInterrupt:
            click.echo("\nStopped. What was stored is kept.", err=True)
            ctx.exit(130)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.ENOSPC):
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it at exit.
            if error.errno == errno.EPIPE:
                ctx.exit(141)
            raise UserError(f"{error.strerror}. Free some disk space, and run again.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="bagwise")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress or notes, only warnings.")
def main(quiet: bool) -> None:
    """Find the wrong and missing words in a folder of tagged images, and teach new ones."""
    from bagwise.cli.messages import show_messages

    show_messages(quiet=quiet)
