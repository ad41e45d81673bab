"""A fitted model in a workbook: all that `predict` needs."""

from xlrnn.errors import BadInput
from xlrnn.formula.address import Cell
from xlrnn.formula.references import resolve_areas
from xlrnn.formula.snapshot import Snapshot, Value
from xlrnn.messages import tr
from xlrnn.network import block
from xlrnn.network.export.coding_sheet import read_coding, write_coding
from xlrnn.network.export.network_sheet import write_network
from xlrnn.network.export.results import PREFIX, Results, name_number
from xlrnn.network.tables.finding import refuse_if_huge
from xlrnn.network.tables.predictor import Predictor


def write_predictor(results: Results, predictor: Predictor) -> None:
    write_network(results, results.add_sheet(tr("Network")), predictor.model)
    write_coding(results, results.add_sheet(tr("Coding")), predictor.coding)


def read_predictor(snapshot: Snapshot) -> Predictor:
    """The latest one whose sheets are still there. Weights that were trained further, or edited, count."""
    codings = [
        name.name for name in snapshot.names if name.name.startswith(f"{PREFIX}Coding") and "#REF!" not in name.text
    ]
    if not codings:
        step = tr("Give the workbook that fit wrote first, and then the table of new rows")
        raise BadInput(snapshot.title, tr("the workbook holds no model made by fit"), step)
    latest = max(codings, key=name_number)
    coding = read_coding(*_block(snapshot, latest))
    rows, where = _block(snapshot, latest.replace("Coding", "Model"))
    model = block.from_cells(rows, where)
    architecture = model.architecture
    named = bool(model.labels) if architecture.target == "class" else not model.labels and architecture.outputs == 1
    if architecture.inputs != coding.size or not named or architecture.every_step and not coding.layout.id:
        cause = tr("the network does not fit its coding")
        raise BadInput(where, cause, tr("Undo the change there, or fit the model again"))
    return Predictor(coding, model)


def _block(snapshot: Snapshot, name: str) -> tuple[list[list[Value]], str]:
    area = resolve_areas(name, snapshot)[0]
    refuse_if_huge(name, area.size)
    columns = range(area.left, area.right + 1)
    rows = range(area.top, area.bottom + 1)
    return [[snapshot.value(Cell(area.sheet, row, column)) for column in columns] for row in rows], str(area)
