"""The `annotator` command: parse, call, print."""

import gc
import os
import sys
from collections.abc import MutableMapping
from functools import cached_property
from typing import Any

import click

from annotator.base.errors import AnnotatorError
from annotator.cli import command_groups, window
from annotator.cli.options import CommandWithExample


class _Commands(CommandWithExample, click.Group):
    """Loads only the command that is run. The help, and a name that is misspelt, load them all."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        del self.commands

    @cached_property
    def commands(self) -> MutableMapping[str, click.Command]:  # type: ignore[override]
        return {name: command_groups.load(name) for name in command_groups.MODULES}

    def main(self, *arguments: Any, **options: Any) -> Any:
        options["windows_expand_args"] = False  # Only paths are expanded, in `paths.py`.
        return super().main(*arguments, **options)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return command_groups.load(cmd_name) if cmd_name in command_groups.MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = {"A typical job, in order": command_groups.TYPICAL_JOB, **command_groups.GROUPS}
        for title, names in groups.items():
            commands = map(command_groups.load, names)
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:11}", command.get_short_help_str(90)) for command in commands])

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if reconfigure := getattr(stream, "reconfigure", None):
                reconfigure(encoding="utf-8", errors="backslashreplace")
        gc.set_threshold(200_000, 50, 100)  # Commands make many objects and few cycles.
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except AnnotatorError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            # The reader, such as `head`, has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        return result


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="annotator demo",
)
@click.version_option(package_name="annotator")
@click.pass_context
def main(context: click.Context) -> None:
    """Blind human judgment of AI benchmarks. With no command, opens the window."""
    if context.invoked_subcommand is None:
        window.open_window()
