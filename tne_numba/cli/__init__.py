"""The `tne` command.

Each command is a module here with a docstring, `configure(parser)` and `run(args)`. They import
NumPy, pandas and Numba only inside `run`, so that `tne --help` is instant.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

from tne_numba import __version__
from tne_numba.cli.hyperparameters import add_hyperparameters, unknown_option
from tne_numba.cli.interrupt import report_interruption, stop_promptly_on_interrupt
from tne_numba.errors import InputError, TneError

COMMANDS = (
    *("embed", "update", "recommend", "classify", "changes", "outlook", "features"),
    *("evaluate", "reproduce", "plot", "info", "gradcheck"),
)
MISTAKE, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # an id must not stop a report in any locale
        sys.stdout.reconfigure(errors="backslashreplace")
    if argv is None:  # the process is ours
        stop_promptly_on_interrupt(INTERRUPTED)
        gc.set_threshold(100_000)  # imports and the compiler make many objects, and little garbage
        atexit.register(gc.freeze)  # nor need they be searched at exit
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        report_interruption()
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has had enough. Python flushes once more on exit, and must find a sink.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (TneError, OSError, MemoryError) as error:
        print(f"tne: error: {' '.join(_explain(error).splitlines())}", file=sys.stderr)
        return MISTAKE


class _Parser(argparse.ArgumentParser):
    """A parser whose complaints are one line, like every other mistake."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def _run(argv: list[str]) -> int:
    _import_modules(argv)
    top, parsers = _parsers()
    try:
        if not argv or argv[0] not in parsers:
            top.parse_args(argv)  # help, the version or an error
        parser = parsers[argv[0]]
        add_hyperparameters(parser, argv[1:])
        args, unknown = parser.parse_known_intermixed_args(argv[1:])
    except SystemExit:
        return 0
    if unknown:
        raise unknown_option(parser, args, unknown[0])
    with _notices(args.quiet):
        return args.run(args) or 0


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    top = _Parser(
        prog="tne",
        description="Node vectors and link forecasts from who interacted with whom, and when.",
        epilog="Start with: tne embed messages.csv -o vectors.csv",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"tne {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parsers: dict[str, argparse.ArgumentParser] = {}
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        about = module.__doc__ or ""
        parsers[name] = parser = commands.add_parser(
            name,
            help=about.partition("\n")[0],
            description=about,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.configure(parser)
        parser.add_argument("-q", "--quiet", action="store_true", help="no progress or notices")
        _add_import_option(parser)
        parser.set_defaults(run=module.run)
    return top, parsers


def _add_import_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="first import a module or .py file that registers a model of your own",
    )


def _import_modules(argv: list[str]) -> None:
    """Act on `--import` before the parsers are built, since they list the models."""
    parser = _Parser(prog="tne", add_help=False, allow_abbrev=False)
    _add_import_option(parser)
    for module in parser.parse_known_args(argv)[0].modules:
        folder, name = os.path.split(module.removesuffix(".py"))
        sys.path.insert(0, os.path.abspath(folder))
        try:
            import_module(name)
        except (ImportError, ValueError) as error:
            raise InputError(f"--import {module}: {error}") from error


@contextmanager
def _notices(quiet: bool) -> Iterator[None]:
    """Send the package's log to standard error while a command runs."""
    log = logging.getLogger("tne_numba")
    handler, level = logging.StreamHandler(sys.stderr), log.level
    handler.setFormatter(logging.Formatter("tne: %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.ERROR if quiet else logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _explain(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
