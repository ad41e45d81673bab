"""What each button does, with or without the panel. Stop and Pause need no action: see signals.py."""

import logging
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from inspect import signature
from pathlib import Path
from threading import Thread, current_thread, main_thread
from typing import Any, NamedTuple

import xlrnn
from xlrnn.autodiff.machine import first_run
from xlrnn.book.buttons.table import BUTTONS
from xlrnn.book.live.document import LiveDocument
from xlrnn.book.live.hosts import Host
from xlrnn.book.live.hosts.base import EditFlag
from xlrnn.book.live.patience import patiently
from xlrnn.errors import XlrnnError
from xlrnn.messages import language, tr
from xlrnn.phases import job
from xlrnn.ui.addin.places import LOG_NAME, examples_folder, press_folder
from xlrnn.ui.addin.press import Press, sole_worker
from xlrnn.ui.addin.signals import Signals

log = logging.getLogger("xlrnn")

_COMPILED_AHEAD = ("train", "watch", "step", "randomize")  # the jobs that can take over what `prepare` made


class Click(NamedTuple):
    host: Host
    signals: Signals
    choice: str = ""  # the entry of a menu
    options: Mapping[str, Any] = {}  # the job's keywords, as chosen in the panel
    progress: Callable[[object], object] | None = None
    prepared: LiveDocument | None = None  # by the panel, while it waited for this click


class Reply(NamedTuple):
    text: str  # its first line goes to the status bar
    in_dialog: bool = False
    result: Any = None  # the job's; None if it did not finish
    needs_setup: bool = False


def serve(press: Press, click: Click) -> Reply:
    """Do what was clicked, alone in this workbook. Whatever happens becomes a reply in plain words."""
    name, _, choice = press.button.partition(":")
    try:
        long = BUTTONS[name].long
        with sole_worker(press, long) as alone:
            if not alone:
                return still_working()
            with (
                click.signals if long else nullcontext(),
                first_run.reported_to(click.progress or click.host.show_status),
                job(click.progress or partial(_show_phase, click)),
            ):
                return ACTIONS[name](click._replace(choice=choice))
    except KeyboardInterrupt:
        return Reply(tr("Stopped before anything was changed."))
    except Exception as error:
        return failure(error)


def _show_phase(click: Click, line: str) -> None:
    """No line is taken away, as the next one takes its place. COM lets no other thread use our workbook."""
    if line and current_thread() is main_thread():
        click.host.show_status(line)


def still_working() -> Reply:
    return Reply(tr("Still working on this workbook. Wait, or press Stop."))


def failure(error: BaseException) -> Reply:
    if isinstance(error, XlrnnError):
        from xlrnn.sheet.setup.resolve import NoSetup

        return Reply(str(error), in_dialog=True, needs_setup=isinstance(error, NoSetup))
    log.error("xlrnn %s", xlrnn.__version__, exc_info=error)
    text = tr(
        "Something unexpected went wrong: {error}\nThe details are in {log}", error=error, log=press_folder() / LOG_NAME
    )
    return Reply(text, in_dialog=True)


def report(click: Click) -> Reply:
    from xlrnn.sheet.report import add_report

    sheet = add_report(click.host.book, **click.options)
    return Reply(tr("Added the sheet {sheet}.", sheet=sheet), result=sheet)


def new_network(click: Click) -> Reply:
    build: Callable[..., object] = xlrnn.forecast if click.choice == "forecast" else xlrnn.fit
    options = dict(click.options)
    host, area = click.host, options.pop("table")
    patiently(host.refuse_import, host.title)
    table = patiently(lambda: host.used_part(area), host.title)
    result = build(table, stop=click.signals.stop, progress=click.progress, **options)
    return Reply(str(result), result=result)


def example(click: Click) -> Reply:
    path = write_example(click.choice)
    click.host.open_with_macros(click.host.app, path)
    return Reply(tr("Opened {path}", path=path))


def write_example(name: str) -> Path:
    from xlrnn.book.files.output import free_name
    from xlrnn.examples import EXAMPLES, file_name

    examples_folder().mkdir(parents=True, exist_ok=True)
    path = free_name(examples_folder() / file_name(name, language()))
    EXAMPLES[name](path)
    return path


def prepare(host: Host, edited: EditFlag) -> LiveDocument | None:
    """Read and compile the workbook ahead of a click. Raises if that click would fail, or must recalculate first."""
    document = LiveDocument(host.book)
    if not document.read_unasked(edited):
        return None
    from xlrnn.sheet.run import compile_ahead

    compile_ahead(document)
    return document


def _run_job(name: str, click: Click) -> Reply:
    """A job's imports take about as long as the spreadsheet takes to hand over its contents, so both go on at once."""
    document = click.prepared if name in _COMPILED_AHEAD else None
    if document is None:
        importing = Thread(target=getattr, args=[xlrnn, name], daemon=True)
        importing.start()
        document = LiveDocument(click.host.book)
        document.read_ahead()
        importing.join()
    hooks = {"stop": click.signals.stop, "pause": click.signals.pause, "progress": click.progress}
    run = getattr(xlrnn, name)
    result = run(document, **click.options, **{key: hooks[key] for key in hooks.keys() & signature(run).parameters})
    return Reply(str(result), in_dialog=bool(result.notes), result=result)  # the status bar holds only one line


ACTIONS: dict[str, Callable[[Click], Reply]] = {
    **{name: partial(_run_job, name) for name in (*_COMPILED_AHEAD, "check", "loop", "undo", "redo")},
    **{action.__name__: action for action in (report, new_network, example)},
}
