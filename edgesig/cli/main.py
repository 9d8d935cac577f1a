"""The `edgesig` program: finds a command, runs it, and turns a fault into one line."""

import importlib
import os
import pkgutil
import sys

import click

from edgesig.cli import commands
from edgesig.cli.output import FAULT, complain
from edgesig.cli.sealed import opens_sealed_sites
from edgesig.errors import EdgesigError
from firmware_io.errors import PenError

EXTRA_OF_MODULE = {
    **dict.fromkeys(["joblib", "matplotlib", "scipy", "sklearn", "threadpoolctl", "tqdm"], "train"),
    **dict.fromkeys(["dask", "distributed"], "cluster"),
    **dict.fromkeys(["onnx", "torch"], "network"),
}

ON_SOME_PLATFORMS = {"evdev", "gpiod", "onnxruntime", "osdp"}  # see the markers in pyproject.toml
SECTIONS = {  # of --help; a command that is in none is listed last
    "People": "console enroll people pin lost revoke unlock forget learnt confirm witness",
    "Doors and the site": "adopt publish status log report retire backup restore edit",
    "Alarms and control": "watch acknowledge open lockdown",
    "On a kiosk": "doctor setup devices verify door terminal serve install recover relay",
    "Files": "demo convert export inspect score receipt",
    "Accuracy": "evaluate calibrate select features train-network",
}


def refuse_repeated_options(ctx: click.Context, args: list[str], given: tuple[str | None, ...] = ()) -> None:
    """Click keeps only the last value of an option that takes one, and says nothing of the others.

    `given` names the options that stood before a subcommand.
    """
    _, rest, parameters = ctx.command.make_parser(ctx).parse_args(list(args))
    # A plain flag means the same however often it is given.
    options = [
        each
        for each in parameters
        if isinstance(each, click.Option)
        and not (each.multiple or each.count or (each.is_bool_flag and not each.secondary_opts))
    ]
    given += tuple(option.name for option in options)
    for option in options:
        if given.count(option.name) > 1:
            ctx.fail(f"Option {'/'.join([*option.opts, *option.secondary_opts])} can be given only once.")
    if (
        rest
        and isinstance(ctx.command, click.Group)
        and (subcommand := ctx.command.get_command(ctx, rest[0]))
    ):
        refuse_repeated_options(click.Context(subcommand, ctx, rest[0]), rest[1:], given)


class Commands(click.Group):
    """Imports only the command that runs, so that the daemon stays small."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}")
        return opens_sealed_sites(module.command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summaries = {
            name: command.get_short_help_str(limit=200)  # its whole first sentence
            for name in self.list_commands(ctx)
            if (command := self.get_command(ctx, name))
        }
        for title, names in [*SECTIONS.items(), ("Other", " ".join(summaries))]:
            if rows := [(name.ljust(13), summaries.pop(name)) for name in names.split() if name in summaries]:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            import difflib  # which would cost the daemon memory

            for near in difflib.get_close_matches(args[0], names, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {near!r}?")
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            refuse_repeated_options(click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (EdgesigError, PenError) as error:
            complain(str(error))
        except BrokenPipeError:
            sys.stdout = None  # the reader has gone, and the flush at exit would fail again
        except OSError as error:
            complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except ModuleNotFoundError as error:
            module = str(error.name).partition(".")[0]
            if extra := EXTRA_OF_MODULE.get(module):
                complain(
                    f"this command needs {module}; on a workstation, in edgesig's folder, run:"
                    f" pipx install --force '.[{extra}]' (or pip install '.[{extra}]')"
                )
            elif module in ON_SOME_PLATFORMS:
                complain(
                    f"this command needs {module}, which has no build for this system or is not installed"
                )
            else:
                raise
        except (KeyboardInterrupt, click.Abort):
            complain("interrupted")
        ctx.exit(FAULT)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="edgesig")
def cli() -> None:
    """Handwritten signature verification for doors and terminals."""


def main() -> None:
    # Our matrices are small: BLAS threads would only cost memory and spin while idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    cli(prog_name="edgesig")
