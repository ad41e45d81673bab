"""The worksheet functions with their help, for whatever hosts them. Importing this loads neither Numba nor xlwings."""

import inspect
from collections.abc import Callable
from typing import NamedTuple

from xlrnn.errors import XlrnnError
from xlrnn.network.block import Rows
from xlrnn.network.forecasting.worksheet import rnn_forecast
from xlrnn.network.worksheet.arguments import Cells, call_with_cells
from xlrnn.network.worksheet.encoding import rnn_encode
from xlrnn.network.worksheet.predicting import rnn_accuracy, rnn_predict, rnn_states
from xlrnn.network.worksheet.training import rnn_gradient, rnn_init, rnn_step, rnn_train

COMPLAINT = "#xlrnn: "


class Argument(NamedTuple):
    name: str
    help: str
    optional: bool


class Function(NamedTuple):
    name: str
    help: str
    arguments: list[Argument]
    plain: Callable[..., Rows]

    def call(self, *values: Cells) -> Rows:
        """Bad input comes back as one cell of text. So does an argument that begins with such a cell.

        An array formula of fixed size, as in Calc and older Excel, repeats that cell all over its range.
        """
        for value in values:
            first = value[0][0] if _is_row(value) and _is_row(value[0]) else value
            if isinstance(first, str) and first.startswith(COMPLAINT):
                return [[first]]
        try:
            return call_with_cells(self.plain, values)
        except XlrnnError as error:
            return [[f"{COMPLAINT}{error}"]]


def _is_row(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0


def _described(plain: Callable[..., Rows]) -> Function:
    summary, lines = inspect.cleandoc(plain.__doc__ or "").split("\n\n")
    helps = dict(line.split(": ", 1) for line in lines.splitlines())
    parameters = inspect.signature(plain).parameters.values()
    arguments = [Argument(one.name, helps[one.name], one.default is not one.empty) for one in parameters]
    return Function(plain.__name__.upper(), summary, arguments, plain)


_PLAIN: list[Callable[..., Rows]] = [
    rnn_init,
    rnn_step,
    rnn_train,
    rnn_predict,
    rnn_accuracy,
    rnn_states,
    rnn_gradient,
    rnn_encode,
    rnn_forecast,
]
FUNCTIONS = [_described(plain) for plain in _PLAIN]
