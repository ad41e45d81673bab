"""Reading and compiling a million formulas, against Calc opening the same file.

Making the files takes some minutes. Set XLRNN_BENCHMARK_FOLDER to keep them for the next run.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import openpyxl

from tests.benchmarks.report import Row, best_in_turns
from tests.support import hand_built
from tests.support.calc import opened_copy, shared_calc
from tests.support.workbooks import make_workbook, parts, rewrite

ROWS = 10_205
SHARED_ROWS = 64  # Excel starts a shared formula anew after so many

# A process of its own, so that its peak memory can be read. Imports are left out, as starting Calc is.
OURS = """
import json, re, sys, time
import xlrnn.autodiff.runner
from xlrnn.book.files.reader import read_workbook
from xlrnn.sheet.problem.compiled_problem import CompiledProblem
from xlrnn.sheet.problem.weights import read_weights
from xlrnn.sheet.setup.resolve import resolve_setup
from xlrnn.sheet.setup.roles import GivenRoles
began = time.perf_counter()
snapshot = read_workbook(sys.argv[1])
setup = resolve_setup(snapshot, GivenRoles(weights=sys.argv[2], loss="W!A1"))
CompiledProblem(snapshot, setup, read_weights(snapshot, setup.weights)).objective
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())
print(json.dumps([time.perf_counter() - began, int(peak[1])]))
"""


def by_xlsxwriter(path, sheets):
    make_workbook(path, sheets)


def by_openpyxl(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for address, content in cells.items():
            sheet[address] = content
    book.save(path)


def by_calc(path, _sheets):
    """It saves real values, which xlrnn checks itself against."""
    with opened_copy(path.with_stem("XlsxWriter")) as book:
        book.impl.save_copy(path)


def in_excels_form(path, _sheets, share_all=False):
    """Calc's file, respelt as Excel's files are. Excel shares only the formulas that name no other sheet."""
    whole, part = parts(path.with_stem("Calc")), "xl/worksheets/sheet2.xml"
    numbers, latest = iter(range(10**9)), {}

    def respelt(cell):
        column, row, text = cell[1], int(cell[2]), cell[3]
        opening = b'<c r="%s%d">' % (column, row)
        if b"!" in text and not share_all:
            return opening + b"<f>%s</f>" % text
        if row % SHARED_ROWS != 1:
            return opening + b'<f t="shared" si="%d"/>' % latest[column]
        latest[column] = next(numbers)
        cells = b"%s%d:%s%d" % (column, row, column, min(row + SHARED_ROWS - 1, ROWS))
        return opening + b'<f t="shared" ref="%s" si="%d">%s</f>' % (cells, latest[column], text)

    xml = re.sub(rb'(<row r="\d+")[^>]*', rb'\1 spans="1:123"', re.sub(rb' s="0" t="n"| aca="false"', b"", whole[part]))
    xml = re.sub(rb"<v>([^<]+)", lambda value: b"<v>%.17g" % float(value[1]), xml)  # Calc writes 15 digits
    path.write_bytes(path.with_stem("Calc").read_bytes())
    rewrite(path, {part: re.sub(rb'<c r="([A-Z]+)(\d+)"><f>([^<]*)</f>', respelt, xml)})


WRITERS = {
    "XlsxWriter": by_xlsxwriter,
    "openpyxl": by_openpyxl,
    "Calc": by_calc,
    "Excel's form": in_excels_form,
    "Excel's form, all shared": lambda path, sheets: in_excels_form(path, sheets, share_all=True),
}


def reading_and_compiling(path, weights):
    return json.loads(subprocess.check_output([sys.executable, "-c", OURS, path, weights]))


def opening_in_calc(path):
    books = shared_calc().books
    began = time.perf_counter()
    book = books.open(path)  # which recalculates every formula
    seconds = time.perf_counter() - began
    book.close()
    return seconds


def rows():
    network = hand_built.recurrent(ROWS)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(os.environ.get("XLRNN_BENCHMARK_FOLDER", temporary))
        for writer, write in WRITERS.items():
            path = folder / f"{writer}.xlsx"
            if not path.exists():
                write(path, network.sheets)
            ours = partial(reading_and_compiling, path, network.weights)
            (seconds, kibibytes), theirs = best_in_turns(ours, partial(opening_in_calc, path))
            work = f"{network.formulas:,} formulas ({writer}), peak {kibibytes / 2**20:.2f} GiB"
            yield Row(work, "Calc", theirs, seconds, 2)
