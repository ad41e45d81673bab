"""The forecasting network in formulas: its inputs from each series' workings, and its outputs."""

from collections.abc import Sequence

from xlrnn.book.builder import SheetBuilder
from xlrnn.formula.address import Cell, column_letters
from xlrnn.messages import tr
from xlrnn.network.export.lambdas import define_network
from xlrnn.network.export.network_sheet import NetworkCells
from xlrnn.network.export.neurons import TOP, Neurons
from xlrnn.network.export.results import Formulas, Results
from xlrnn.network.export.workings import Workings
from xlrnn.network.forecasting.correction import REACH
from xlrnn.network.forecasting.smoothing import WINDOW
from xlrnn.network.scaling import centre_and_unit

_FIRST_INPUT = 3


def write_corrections(
    results: Results, sheet: SheetBuilder, network: NetworkCells, blocks: Sequence[Workings], formulas: Formulas
) -> list[list[Cell]]:
    """Returns each series' outputs for the steps ahead. One that is shorter than the window has none."""
    steps, inputs = WINDOW + min(blocks[0].horizon, REACH), network.architecture.inputs
    long_enough = [block for block in blocks if block.count >= WINDOW]
    output_column = _FIRST_INPUT + inputs
    neurons = Neurons(sheet, [(block.series.name, steps) for block in long_enough], next_column=output_column)
    headings = [tr("Value"), tr("Ahead"), *blocks[0].series.drivers]
    sheet.put(TOP - 2, _FIRST_INPUT, tr("Inputs"), "band", span=inputs)
    sheet.put_rows(TOP - 1, _FIRST_INPUT, [headings], "header")
    tops = {block.left: TOP + index * steps for index, block in enumerate(long_enough)}
    for block in long_enough:
        _write_inputs(sheet, tops[block.left], steps, block)
    if formulas == "unrolled":
        letters = [column_letters(column) for column in range(_FIRST_INPUT, output_column)]
        output_column = neurons.add_network(network, letters).left
    else:
        run = define_network(results, network)
        sheet.put(TOP - 1, output_column, tr("Output"), "header")
        for top in tops.values():
            given = sheet.area(top, _FIRST_INPUT, steps, inputs)
            sheet.array_formula(sheet.area(top, output_column, steps), f"{run}({given.a1})", "cell decimal")
    ahead = {left: sheet.area(top + WINDOW, output_column, steps - WINDOW) for left, top in tops.items()}
    return [list(ahead[block.left].cells()) if block.left in ahead else [] for block in blocks]


def _write_inputs(sheet: SheetBuilder, top: int, steps: int, block: Workings) -> None:
    """As `correction.network_inputs`."""
    window = block.area("Actual", block.count - WINDOW, block.count).absolute
    spread = f"(STDEVP({window})+{block.outlook.combination.scale:.17G})"
    centres, sizes = centre_and_unit(block.outlook.history.drivers)
    for row, step in enumerate(range(block.count - WINDOW, block.count - WINDOW + steps), top):
        value = block.cell("Actual" if step < block.count else "Combined", step)
        sheet.formula(row, _FIRST_INPUT, f"({value}-AVERAGE({window}))/{spread}", "cell decimal")
        sheet.put(row, _FIRST_INPUT + 1, int(step >= block.count), "cell center")
        drivers = zip(block.drivers_at(step), centres, sizes, strict=True)
        for column, (driver, centre, size) in enumerate(drivers, _FIRST_INPUT + 2):
            sheet.formula(row, column, f"({driver}-({centre:.17G}))/{size:.17G}", "cell decimal")
