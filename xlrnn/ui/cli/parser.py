"""argparse in the reader's language, and complaining in the same form as the rest of xlrnn."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, TypeAlias

from xlrnn.errors import BadInput
from xlrnn.messages import LANGUAGES, Language, tr, tr_later

Commands: TypeAlias = "argparse._SubParsersAction[CommandParser]"
Runner: TypeAlias = Callable[[argparse.Namespace], int]  # returns the exit status

# argparse's own texts that a user of xlrnn can meet.
_ARGPARSE_TEXTS = (
    tr_later("usage: "),
    tr_later("positional arguments"),
    tr_later("options"),
    tr_later("show this help message and exit"),
    tr_later("the following arguments are required: %s"),
    tr_later("one of the arguments %s is required"),
    tr_later("argument %(argument_name)s: %(message)s"),
    tr_later("not allowed with argument %s"),
    tr_later("ignored explicit argument %r"),
    tr_later("expected one argument"),
    tr_later("expected at least one argument"),
    tr_later("ambiguous option: %(option)s could match %(matches)s"),
    tr_later("invalid choice: %(value)r (choose from %(choices)s)"),
)


class CommandParser(argparse.ArgumentParser):
    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        """So that it is the command, and not the program, that complains of what it does not know."""
        parsed, unknown = super().parse_known_args(*arguments, **options)
        if unknown:
            self.error(tr("unrecognized arguments: %s") % " ".join(unknown))
        return parsed, unknown

    def error(self, message: str) -> NoReturn:
        raise BadInput(self.prog, message, tr("See {command} --help", command=self.prog))


def add_command(commands: Commands, name: str, purpose: str, run: Runner) -> argparse.ArgumentParser:
    sentence = tr("{sentence}.", sentence=purpose[0].upper() + purpose[1:])
    parser = commands.add_parser(name, help=purpose, description=sentence)
    parser.set_defaults(command=name, run=run)
    return parser


def language_asked_for(arguments: Sequence[str]) -> Language | None:
    """Read ahead of the other options, whose help and errors are in that language."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--lang", nargs="?")
    asked = parser.parse_known_args(arguments)[0].lang
    return asked if asked in LANGUAGES else None


@contextmanager
def argparse_translated() -> Iterator[None]:
    """argparse passes its texts through gettext, which it calls `_`, but Python comes with no translations."""
    names = vars(argparse)
    original = names["_"]
    ours = {text: tr(text) for text in _ARGPARSE_TEXTS}
    ours["invalid %(type)s value: %(value)r"] = tr("%(value)r is not a plain number of the kind that it takes")
    names["_"] = lambda text: ours.get(text, text)
    try:
        yield
    finally:
        names["_"] = original
