"""Parse the command, run it, and turn complaints into one line and an exit status."""

import errno
import io
import json
import os
import sys
from collections.abc import Sequence

from xlrnn import __version__
from xlrnn.errors import XlrnnError
from xlrnn.messages import LANGUAGES, speaking, tr
from xlrnn.ui.cli import addin, demo, looking, tables, train
from xlrnn.ui.cli.parser import CommandParser, argparse_translated, language_asked_for
from xlrnn.ui.process import collect_garbage_seldom, import_xlwings_alone

# They import their jobs late, so that --help is quick.
_COMMAND_MODULES = (demo, looking, train, tables, addin)

# A shell reports a program that a signal ended as 128 plus the signal's number.
_REFUSED, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141
_CLOSED_PIPE_ERROR = errno.EINVAL if sys.platform == "win32" else errno.EPIPE


def build_parser() -> CommandParser:
    parser = CommandParser(prog="xlrnn", description=tr("Train the neural network in a spreadsheet."))
    parser.add_argument("--version", action="version", version=f"xlrnn {__version__}", help=tr("show the version"))
    commands = parser.add_subparsers(title=tr("commands"), metavar="COMMAND", required=True)
    for module in _COMMAND_MODULES:
        module.add_commands(commands)
    about_lang = tr("the language of messages and of new sheets (default: the system's)")
    for each in (parser, *commands.choices.values()):
        if each is not commands.choices["examples"]:  # which has a --lang of its own
            each.add_argument("--lang", choices=LANGUAGES, help=about_lang)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    collect_garbage_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a sheet's name may lie outside the console's code page
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        try:
            with speaking(language_asked_for(arguments), "command line"):
                return _run(arguments)
        finally:
            print(end="", flush=True)
    except OSError as error:  # the reader, such as `head`, may have seen enough
        if error.errno != _CLOSED_PIPE_ERROR or error.filename:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits
        return _PIPE_CLOSED


def _run(arguments: Sequence[str]) -> int:
    try:
        with argparse_translated():
            options = build_parser().parse_args(arguments or ["--help"])
        if getattr(options, "live", False):
            import_xlwings_alone()
        return options.run(options)
    except XlrnnError as error:
        print(error, file=sys.stderr)
        if "--json" in arguments:
            print(json.dumps({"error": str(error), "where": error.where}))
        return _REFUSED
    except KeyboardInterrupt:
        print(tr("Interrupted."), file=sys.stderr)
        return _INTERRUPTED
