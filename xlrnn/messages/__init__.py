"""Every text that a user reads: written in English in the code, and worded for the reader's language and door.

Texts are templates for str.format. The gettext catalogue translates them, but never their values.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal, get_args

Language = Literal["en", "ja"]
Door = Literal["python", "command line", "buttons", "worksheet"]
LANGUAGES: tuple[Language, ...] = get_args(Language)

_LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")  # in gettext's order

_language: ContextVar[Language | None] = ContextVar("language", default=None)
_door: ContextVar[Door] = ContextVar("door", default="python")


@contextmanager
def speaking(lang: Language | None = None, door: Door | None = None) -> Iterator[None]:
    """Word the messages of this block for that reader. None changes nothing. A new thread must say so again."""
    language_before = _language.set(lang or language())
    door_before = _door.set(door or _door.get())
    try:
        yield
    finally:
        _language.reset(language_before)
        _door.reset(door_before)


def language() -> Language:
    if chosen := _language.get():
        return chosen
    locale_name = next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), None) or _desktop_locale()
    return "ja" if locale_name.startswith("ja") else "en"


@cache
def _desktop_locale() -> str:
    """Windows keeps its display language in no environment variable."""
    if sys.platform != "win32":
        return ""
    import ctypes
    import locale

    return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")


def tr(text: str, /, **values: object) -> str:
    return _translation(None, text).format(**values)


def tr_in(context: str, text: str, /, **values: object) -> str:
    """For an English word with two translations, such as Train as a button and as a set of rows."""
    return _translation(context, text).format(**values)


def tr_count(one: str, many: str, count: int, /, **values: object) -> str:
    """Either text may show {count}. Japanese has one form for both."""
    english = one if count == 1 else many
    return _catalogue(language()).get((None, one), english).format(count=count, **values)


def tr_later(text: str) -> str:
    """Enters a text of a constant table in the catalogue. Pass it to `tr` when it is shown."""
    return text


def by_door(*, typed: str, clicked: str) -> str:
    """One next step for someone who can give options, and another for someone who has only a mouse."""
    return clicked if _door.get() == "buttons" else typed


def option(name: str) -> str:
    """An option within a sentence: `time_limit` in Python, and --time-limit on the command line."""
    return f"`{name}`" if _door.get() == "python" else option_name(name)


def option_name(name: str) -> str:
    """An option that stands alone, as the `where` of an error does, and so needs no marks."""
    if _door.get() == "command line":
        return "--" + name.replace("_", "-")
    return _translation("option", name.replace("_", " ")) if _door.get() == "buttons" else name


def _translation(context: str | None, text: str) -> str:
    return _catalogue(language()).get((context, text), text)


@cache
def _catalogue(lang: Language) -> dict[tuple[str | None, str], str]:
    if lang == "en":
        return {}
    import polib

    entries = polib.pofile(Path(__file__).with_name(f"{lang}.po"))
    return {(entry.msgctxt, entry.msgid): entry.msgstr or entry.msgstr_plural[0] for entry in entries}
