"""The result of `fit` as a workbook."""

from typing import Any

from xlrnn.errors import BadInput
from xlrnn.formula.address import quote_sheet
from xlrnn.messages import by_door, option, tr, tr_later
from xlrnn.network.export.coding_sheet import write_coding
from xlrnn.network.export.equations import step_equations
from xlrnn.network.export.fit_summary import FitSummary
from xlrnn.network.export.network_sheet import write_network, write_training
from xlrnn.network.export.results import Results
from xlrnn.network.export.rows_sheet import RowsSheet
from xlrnn.network.export.try_sheet import TrySheet
from xlrnn.network.export.wiring import wire_lambda, wire_one_case, wire_unrolled, wire_values
from xlrnn.network.fused.cells import CELLS
from xlrnn.network.tables.dataset import Dataset
from xlrnn.network.tables.learning import Study
from xlrnn.sheet.setup.roles import Setup
from xlrnn.sheet.setup.stored import PREFIX, setup_names

_SMALL_BOOK, _MOST_FORMULAS = 80_000, 300_000  # formulas, with a cell for each neuron of each row
_UNITS = 8  # of a recurrent network that is unrolled
_FEW_STEPS = 600  # in all the sequences of a small table
_ONE_CASE_CELLS, _ONE_CASE_COLUMNS = 300_000, 12_000  # of inputs


def _formula_count(steps: int, inputs: int, cell: str, hidden: int, layers: int) -> int:
    """Roughly, with a cell for each neuron."""
    per_unit = len(step_equations(cell)) + 3 if CELLS[cell].recurrent else 1
    return steps * (2 * inputs + layers * hidden * per_unit)


def network_shape(
    dataset: Dataset, formulas: str | None, cell: str | None, hidden: int | None, layers: int
) -> dict[str, Any]:
    """What to fix in the network. To be unrolled, on request or for a small table, it must be one and plain."""
    asked = {"cell": cell, "hidden": hidden, "layers": layers}
    steps, flat = int(dataset.cases.lengths.sum()), dataset.coding.layout.is_flat
    count = _formula_count(steps, dataset.coding.size, cell or ("mlp" if flat else "lstm"), hidden or _UNITS, layers)
    small = count <= _SMALL_BOOK and (flat or (steps <= _FEW_STEPS and cell != "conv"))
    if formulas != "unrolled" and (formulas or not small):
        return asked
    if count > _MOST_FORMULAS:
        cause = tr_later("unrolling would take about {count:,} formulas, and the limit is {most:,}")
        typed = tr("Use fewer rows or units, or leave out {formulas}", formulas=option("formulas"))
        next_step = by_door(typed=typed, clicked=tr("Use fewer rows or units"))
        raise BadInput(dataset.cases.lines[0][0].title, tr(cause, count=count, most=_MOST_FORMULAS), next_step)
    return asked | {"members": 1, "window": 1, "hidden": hidden if hidden or flat or dataset.memorise else _UNITS}


def default_formulas(study: Study) -> str:
    """The most that can be live in every spreadsheet program."""
    network, coding = study.fit.model.architecture, study.predictions.predictor.coding
    lengths = study.predictions.cases.lengths
    formulas = _formula_count(int(lengths.sum()), coding.size, network.cell, network.hidden, network.layers)
    formulas += 2 * int(lengths.sum()) * network.outputs
    if len(study.fit.model.weights) == network.window == network.stride == 1 and formulas <= _SMALL_BOOK:
        return "unrolled"
    columns = (1 if coding.layout.text else coding.size) * (network.window + 2)
    fits = columns <= _ONE_CASE_COLUMNS and columns * lengths.max() / network.stride <= _ONE_CASE_CELLS
    return "one case" if fits else "values"


def write_fit_book(results: Results, study: Study, formulas: str) -> None:
    unrolled, predictor = formulas == "unrolled", study.predictions.predictor
    titles = [tr_later("Summary"), tr_later("Try"), tr_later("Predictions"), tr_later("Neurons")]
    titles += [tr_later("Network"), tr_later("Coding"), tr_later("Training"), tr_later("Outputs")]
    unwanted = {"values": ("Try", "Neurons", "Outputs"), "lambda": ("Neurons",)}.get(formulas, ("Outputs",))
    sheets = {title: results.add_sheet(tr(title)) for title in titles if title not in unwanted}
    network = write_network(results, sheets["Network"], predictor.model)
    coding = write_coding(results, sheets["Coding"], predictor.coding)
    curve = write_training(results, sheets["Training"], study.fit)

    rows = RowsSheet(results, sheets["Predictions"], study.predictions, unrolled)
    if formulas == "values":
        wire_values(rows, network)
    else:
        trial = TrySheet(sheets["Try"], rows)
        trial.write(network, coding)
        wire = {"unrolled": wire_unrolled, "one case": wire_one_case, "lambda": wire_lambda}[formulas]
        wire(trial, sheets["Outputs" if formulas == "lambda" else "Neurons"], network, coding)

    summary = FitSummary(sheets["Summary"], rows, study)
    loss, accuracy = summary.write(curve)
    if unrolled:
        weights = list(network.members[0].values())
        setup = Setup(weights, loss, accuracy, goal=1.0 if accuracy else None)
        # A workbook that has a setup keeps it; this one then belongs to its Summary sheet.
        taken = any(name.name.lower().startswith(PREFIX) for name in results.joining.names)
        scope = f"{quote_sheet(summary.sheet.name)}!" if taken else ""
        results.book.define_all(name._replace(name=scope + name.name) for name in setup_names(setup))
