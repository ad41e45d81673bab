"""One headless Calc for the whole test run, and what it makes of a file."""

import atexit
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from xlrnn.book.live.calc.installation import find_soffice


def require_calc():
    if not find_soffice():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice Calc is not installed")


def private_calc(**options):
    """A Calc with a profile and pipe of its own, so that nobody's open workbooks are within its reach."""
    from xlrnn.book.live.calc.process import start_calc

    require_calc()
    profile = Path(tempfile.mkdtemp(prefix="xlrnn-calc-"))
    atexit.register(shutil.rmtree, profile, ignore_errors=True)
    app = start_calc(**{"pipe": f"xlrnn-{uuid.uuid4().hex}", "profile": profile, "visible": False} | options)
    atexit.register(kill, app)
    return app


def kill(app):
    """Ends a private Calc at once, whatever it is doing."""
    app.impl.bridge.close()
    if app.impl.process.poll() is None:
        os.killpg(app.impl.process.pid, signal.SIGKILL)
        app.impl.process.wait()


_shared = []


def shared_calc():
    """Started anew if it has died, so that one failure does not bring down every later test."""
    if not _shared or not _shared[-1].impl.is_running():
        _shared.append(private_calc())
    return _shared[-1]


@contextmanager
def opened_copy(path):
    """A copy, so that Calc's lock file never lands beside the original."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(path, Path(folder, uuid.uuid4().hex + Path(path).suffix))
        book = shared_calc().books.open(copy)
        try:
            yield book
        finally:
            book.close()


def recalculated(path):
    """The file's Snapshot, with every value as Calc computes it (to 15 digits)."""
    from xlrnn.book.files.reader import read_workbook

    with opened_copy(path) as book:
        result = Path(book.fullname).with_name("recalculated.xlsx")
        book.impl.save_copy(result)
        snapshot = read_workbook(result)
    snapshot.title = Path(path).name
    return snapshot


def render(path, folder, dpi=80):
    """A picture of each visible sheet, whole."""
    pdf = Path(folder, Path(path).stem + ".pdf")
    pdf.parent.mkdir(parents=True, exist_ok=True)
    with opened_copy(path) as book:
        bridge = book.impl.bridge
        styles = book.api.StyleFamilies.getByName("PageStyles")
        for style in map(styles.getByName, styles.ElementNames):
            style.Width, style.Height, style.IsLandscape = 59400, 42000, True
            style.ScaleToPagesX = style.ScaleToPagesY = 1
        book.api.storeToURL(pdf.absolute().as_uri(), bridge.properties(FilterName="calc_pdf_Export"))
    subprocess.run(["pdftoppm", "-png", "-r", str(dpi), pdf, pdf.with_suffix("")], check=True)
    return sorted(pdf.parent.glob(f"{pdf.stem}-*.png"))
