"""The network unrolled in classic formulas: a row for each step, and a cell for each neuron."""

from collections.abc import Sequence

from xlrnn.book.builder import SheetBuilder
from xlrnn.formula.address import Area, column_letters
from xlrnn.messages import tr, tr_in
from xlrnn.network.export.equations import step_equations
from xlrnn.network.export.network_sheet import NetworkCells
from xlrnn.network.export.results import columns_of, write_heading
from xlrnn.network.fused.cells import CELLS

TOP = 6  # the first row of formulas


class Neurons:
    """Columns are added in groups, from left to right. In their formulas # is the row, and @ the row above."""

    def __init__(self, sheet: SheetBuilder, sequences: Sequence[tuple[float | str, int]], next_column: int = 3) -> None:
        """`sequences` holds the name and length of each."""
        self.sheet, self.sequences, self.next_column = sheet, sequences, next_column
        flat = all(length == 1 for _, length in self.sequences)
        note = tr("A row for each step. Each neuron reads the step's inputs and the state that the row above left.")
        note = tr("A row for each case, from its inputs to its outputs.") if flat else note
        write_heading(sheet, tr("Every neuron"), note)
        sheet.put_rows(TOP - 1, 1, [[tr("Row") if flat else tr("Sequence"), tr_in("time step", "Step")]], "header")
        sheet.worksheet.set_column(1, 1, 7, None, {"hidden": flat})
        steps = [[name, step] for name, length in self.sequences for step in range(1, length + 1)]
        self.rows = range(TOP, TOP + len(steps))
        sheet.put_rows(TOP, 1, steps, "label center")
        sheet.worksheet.freeze_panes(TOP - 1, 2)
        sheet.widths(1, 10)
        sheet.height(TOP - 1, 28)

    def add(
        self,
        title: str,
        formulas: Sequence[str],
        headings: Sequence[str | float] = (),
        last_sequence: Sequence[str] = (),
        style: str = "cell decimal",
    ) -> list[str]:
        """`last_sequence` holds other formulas for that sequence's rows. Returns the columns' letters."""
        area = self.reserve(title, len(self.rows), len(formulas), headings)
        columns = range(area.left, area.right + 1)
        change = self.rows.stop - self.sequences[-1][1] if last_sequence else self.rows.stop
        for row in self.rows:
            for column, text in zip(columns, formulas if row < change else last_sequence, strict=True):
                self.sheet.formula(row, column, text.replace("#", str(row)).replace("@", str(row - 1)), style)
        return list(map(column_letters, columns))

    def reserve(self, title: str, rows: int, columns: int, headings: Sequence[str | float] = ()) -> Area:
        area = self.sheet.area(TOP, self.next_column, rows, columns)
        self.next_column += columns
        self.sheet.put(TOP - 2, area.left, title, "band" if columns <= 12 else "band left", span=columns)
        self.sheet.put_rows(TOP - 1, area.left, [headings or range(1, columns + 1)], "header")
        return area

    def array(self, title: str, rows: int, columns: int, text: str, style: str = "cell decimal") -> Area:
        return self.sheet.array_formula(self.reserve(title, rows, columns), text, style, spills=False)

    def add_network(self, network: NetworkCells, inputs: list[str]) -> Area:
        """Returns the outputs: in each row, the answer if the sequence ended there."""
        architecture, (weights,) = network.architecture, network.members
        for layer in range(1, architecture.layers + 1):
            inputs = self._add_layer(network, layer, inputs)
        start = self.next_column
        for pool in architecture.pools:
            if pool in _RUNNING:
                own = (column_letters(self.next_column + unit) for unit in range(len(inputs)))
                running = [_RUNNING[pool].format(new=new, own=at) for new, at in zip(inputs, own, strict=True)]
                self.add(tr("{pool} so far", pool=pool), running)
        pooled = list(map(column_letters, range(start, self.next_column))) or inputs
        scores = [_sum(pooled, weights["output"], weights["output_bias"], at) for at in range(architecture.outputs)]
        if architecture.target == "class":
            own_scores = self.add(tr("Score"), scores)
            total = self.add(tr("Total"), [f"SUMPRODUCT(EXP({_row(own_scores)}))"], ["Σ exp"], style="cell")[0]
            self.add(tr("Probability"), [f"EXP({at}#)/${total}#" for at in own_scores], style="cell percent")
        else:
            self.add(tr("Output"), scores)
        return self.sheet.area(TOP, self.next_column - architecture.outputs, len(self.rows), architecture.outputs)

    def _add_layer(self, network: NetworkCells, layer: int, inputs: list[str]) -> list[str]:
        architecture, (weights,) = network.architecture, network.members
        units, equations = range(architecture.hidden), step_equations(architecture.cell)
        if not CELLS[architecture.cell].recurrent:
            sums = [_sum(inputs, weights[f"input{layer}"], weights[f"bias{layer}"], unit) for unit in units]
            return self.add(tr("Hidden layer {number}", number=layer), [f"TANH({text})" for text in sums])
        carried: list[str] = [name for name in ("state", "memory") if name in equations]
        groups = [f"old_{name}" for name in carried] + list(equations)
        letters = {
            name: [column_letters(self.next_column + place * len(units) + unit) for unit in units]
            for place, name in enumerate(groups)
        }
        prefix = f"{layer}: " if architecture.layers > 1 else ""
        for name in carried:
            self.add(f"{prefix}{name} before", [f"IF($B#=1,0,{at}@)" for at in letters[name]])

        def names(unit: int) -> dict[str, str]:
            found = {name: f"{columns[unit]}#" for name, columns in letters.items()}
            for gate in range(len(CELLS[architecture.cell].gates)):
                at = gate * len(units) + unit
                found[f"given{gate}"] = _sum(inputs, weights[f"input{layer}"], weights[f"bias{layer}"], at)
                found[f"fed{gate}"] = _sum(letters["old_state"], weights[f"recurrent{layer}"], None, at)
            return found

        for name, text in equations.items():
            self.add(prefix + name, [text.format(**names(unit)) for unit in units])
        return letters["state"]


_RUNNING = {
    "mean": "IF($B#=1,{new}#,{own}@+({new}#-{own}@)/$B#)",
    "max": "IF($B#=1,{new}#,MAX({own}@,{new}#))",
}


def _row(columns: list[str]) -> str:
    return f"${columns[0]}#:${columns[-1]}#"


def _sum(signals: list[str], weights: Area, bias: Area | None, unit: int) -> str:
    column = columns_of(weights, unit).absolute
    product = f"SUMPRODUCT(MMULT({_row(signals)},{column}))" if signals[1:] else f"${signals[0]}#*{column}"
    return product + (f"+{columns_of(bias, unit).absolute}" if bias else "")
