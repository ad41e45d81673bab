"""Turns a Python function into an Excel function. Its annotations say how each argument is prepared.

A function of `Number`, `Scalar`, `Anything`, `Constant`, `Integer`, `Text` or `Flag` is applied to each entry of an
array. The first three may depend on the weights; the others may not, unless the weights choose among a few values.
A first parameter of type `Site` is not an argument: it is where the formula stands.
"""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from xlrnn.autodiff import primitives
from xlrnn.autodiff.intervals import is_whole
from xlrnn.autodiff.quantity import Node, Varying, apply
from xlrnn.formula.coercion import checked, fixed, to_index, to_integer, to_number, to_text, to_truth
from xlrnn.formula.interpreter import FUNCTIONS, OMITTED, Context, Lambda, dereference, each, evaluate, operand, single
from xlrnn.formula.operators import ORDERINGS, known, on_entries
from xlrnn.formula.site import Ref, Site, Union
from xlrnn.formula.snapshot import CellError
from xlrnn.formula.strips import lines_of, read_growing, read_line, steady_end
from xlrnn.formula.tree import Chain, Reference, Tree
from xlrnn.formula.values import Array, Failure, Sought, Unsupported, as_array, is_truth
from xlrnn.messages import tr_count

Body = Callable[..., Any]


class _Kind(NamedTuple):
    prepare: Callable[[Any, bool], Any]  # from what the argument evaluates to, and whether arrays are allowed
    convert: Callable[[Any], Any] | None = None  # for each entry; None if the argument is taken whole
    arrays: bool = False  # evaluated as in an array formula
    fixed: bool = False
    empty_is_default: bool = True
    criterion: bool = False


class Comparison(NamedTuple):
    """The criterion ">"&A1, kept in two parts so that A1 may depend on the weights."""

    symbol: str
    value: Any


def _grid(value: Any, _arrays: bool) -> Array:
    return value.read() if type(value) is Ref else as_array(dereference(value))


def _items(value: Any, _arrays: bool) -> Any:
    if type(value) is Union:
        return np.concatenate([ref.read().reshape(1, -1) for ref in value.refs], axis=1)
    return _grid(value, True) if type(value) in (Ref, np.ndarray) else dereference(value)


def _lines(value: Any, arrays: bool) -> Any:
    end = steady_end(value)
    return _items(value, arrays) if end is None else each(read_line, lines_of(value), end == "last")


def _sought(value: Any, arrays: bool) -> Any:
    return value.sought() if type(value) is Ref and value.shape == (1, 1) else dereference(value, arrays)


def _first(value: Any, _arrays: bool) -> Any:
    return value.first() if type(value) is Ref else dereference(value)


def _required(value: Any, arrays: bool) -> Any:
    return CellError.NA if value is OMITTED else dereference(value, arrays)


def _no_truth(value: Any) -> Any:
    if is_truth(value):
        raise Failure(CellError.VALUE)
    return value


def _source(value: Any, _arrays: bool) -> Any:
    return value if type(value) in (Ref, Union) else as_array(checked(dereference(value)))


def _only(wanted: type) -> Callable[[Any, bool], Any]:
    def prepare(value: Any, _arrays: bool) -> Any:
        if type(checked(value)) is not wanted:
            raise Failure(CellError.VALUE)
        return value

    return prepare


Number = Annotated[Any, _Kind(dereference, to_number)]
Scalar = Annotated[Any, _Kind(dereference, checked)]
Anything = Annotated[Any, _Kind(dereference, lambda value: value)]  # error values too
Wanted = Annotated[Any, _Kind(_sought, checked)]  # a Scalar, or a `Sought`
Criterion = Annotated[Any, _Kind(_sought, lambda value: value, criterion=True)]
Constant = Annotated[float, _Kind(dereference, lambda value: fixed(to_number(value)), fixed=True)]
Integer = Annotated[int, _Kind(dereference, to_integer, fixed=True)]
Text = Annotated[str, _Kind(dereference, to_text, fixed=True)]
Flag = Annotated[bool, _Kind(dereference, lambda value: fixed(to_truth(value)), fixed=True)]
Mode = Annotated[int, _Kind(dereference, to_integer, fixed=True, empty_is_default=False)]  # MATCH(x, range,) means 0
Offset = Annotated[Any, _Kind(dereference, to_index, fixed=True)]  # an Integer that may differ from cell to cell
First = Annotated[Any, _Kind(_first, checked)]  # of a range, only the first cell
# The functions that came from the Analysis ToolPak take neither TRUE nor an empty argument for a number.
Strict = Annotated[Any, _Kind(_required, lambda value: to_number(_no_truth(value)))]
StrictConstant = Annotated[float, _Kind(_required, lambda value: fixed(to_number(_no_truth(value))), fixed=True)]
StrictInteger = Annotated[int, _Kind(_required, lambda value: to_integer(_no_truth(value)), fixed=True)]
StrictText = Annotated[str, _Kind(_required, lambda value: to_text(_no_truth(value)), fixed=True)]
Grid = Annotated[Array, _Kind(_grid, arrays=True)]
Items = Annotated[Any, _Kind(_items)]  # an array for a range, whose text SUM skips; else one value, which SUM converts
ArrayItems = Annotated[Any, _Kind(_items, arrays=True)]
Lines = Annotated[Any, _Kind(_lines)]  # as Items, but a list of stretches for the range of a running total
Source = Annotated[Any, _Kind(_source, arrays=True)]  # a range, unread, or an array
Range = Annotated[Ref, _Kind(_only(Ref))]
Function = Annotated[Lambda, _Kind(_only(Lambda))]


def special(name: str) -> Callable[[Body], Body]:
    """For a function that takes the context and its arguments' trees, and evaluates what it needs."""

    def enter(body: Body) -> Body:
        least, most = _argument_counts(list(inspect.signature(body).parameters.values())[1:])

        def call(context: Context, arguments: Sequence[Tree]) -> Any:
            if not least <= len(arguments) <= most:
                raise wrong_count(name, len(arguments))
            return body(context, *arguments)

        FUNCTIONS[name] = call
        return body

    return enter


def function(*names: str, repeat: Sequence[Any] = (), kind: Any = Number) -> Callable[[Body], Body]:
    """`repeat` gives the kinds that *arguments cycle through; `kind` is for parameters with no annotation."""

    def enter(body: Body) -> Body:
        FUNCTIONS.update({name: _ExcelFunction(name, body, repeat, kind) for name in names})
        return body

    return enter


def table(bodies: dict[str, Body], kind: Any = Number) -> None:
    """One-line functions whose arguments are all of one kind. A key may hold several names."""
    for names, body in bodies.items():
        function(*names.split(), kind=kind)(body)


def is_entrywise(name: str, arguments: Sequence[Tree]) -> bool:
    """Whether the function, given arrays, is applied to each entry of them."""
    entered = FUNCTIONS.get(name)
    with suppress(Unsupported):
        return type(entered) is _ExcelFunction and all(kind.convert for kind, _ in entered.layout(len(arguments)))
    return False


def _argument_counts(parameters: list[inspect.Parameter]) -> tuple[int, int]:
    named = [parameter for parameter in parameters if parameter.kind != parameter.VAR_POSITIONAL]
    least = sum(parameter.default is parameter.empty for parameter in named)
    return (least, len(named)) if named == parameters else (max(least, 1), 10_000)


def wrong_count(name: str, count: int) -> Unsupported:
    cause = tr_count(
        "xlrnn does not know {f} with {count} argument", "xlrnn does not know {f} with {count} arguments", count, f=name
    )
    return Unsupported(cause, named=True)


class _ExcelFunction:
    def __init__(self, name: str, body: Body, repeat: Sequence[Any], kind: Any) -> None:
        self.name, self.body, self._repeat, self._kind = name, body, repeat, kind
        self._layouts: dict[int, list[tuple[_Kind, Any]]] = {}
        self._takes_site = False

    def layout(self, count: int) -> list[tuple[_Kind, Any]]:
        """Each argument's kind and default. Worked out on first use, to keep start-up short."""
        if count in self._layouts:
            return self._layouts[count]
        parameters = list(inspect.signature(self.body).parameters.values())
        if parameters and parameters[0].annotation is Site:
            self._takes_site, parameters = True, parameters[1:]
        least, most = _argument_counts(parameters)
        if not least <= count <= most or (self._repeat and (count - len(parameters) + 1) % len(self._repeat)):
            raise wrong_count(self.name, count)
        layout = []
        for index in range(count):
            parameter = parameters[min(index, len(parameters) - 1)]
            annotation = self._kind if parameter.annotation in (parameter.empty, Any) else parameter.annotation
            if parameter.kind == parameter.VAR_POSITIONAL and self._repeat:
                annotation = self._repeat[(index - len(parameters) + 1) % len(self._repeat)]
            (kind,) = getattr(annotation, "__metadata__", None) or annotation.__args__[0].__metadata__  # or X | None
            layout.append((kind, parameter.default if kind.empty_is_default else parameter.empty))
        self._layouts[count] = layout
        return layout

    def __call__(self, context: Context, arguments: Sequence[Tree]) -> Any:
        prepared = each(_prepare, list(zip(arguments, self.layout(len(arguments)), strict=True)), context)
        values, memory = [value for value, _ in prepared], context.site.workspace.memory
        if self._takes_site or memory.shared.isdisjoint(map(id, values)):
            return self._apply(context, values, prepared)
        if not all(id(value) in memory.shared or type(value) in (float, str, bool) for value in values):
            return self._apply(context, values, prepared)
        call = (self, *((type(value), id(value) if type(value) is np.ndarray else value) for value in values))
        if call not in memory.results:  # as in =A2-MEDIAN(A:A), filled down
            memory.results[call] = self._apply(context, values, prepared)
        result = memory.results[call]
        return memory.results.pop(call) if type(result) is np.ndarray else result  # arrays would fill the memory

    def _apply(self, context: Context, values: list[Any], prepared: list[tuple[Any, _Kind | None]]) -> Any:
        lifted = [(index, kind) for index, (_, kind) in enumerate(prepared) if kind is not None]
        entries = [values[index] for index, _ in lifted]
        whole = np.ndarray not in map(type, entries)
        try:
            return on_entries(partial(self._with_entries, context.site, values, lifted, whole), *entries)
        except Unsupported as refusal:
            raise refusal.within(self.name) from None

    def _with_entries(
        self, site: Site, values: list[Any], lifted: list[tuple[int, _Kind]], whole: bool, *entries: Any
    ) -> Any:
        """A method, since a closure that called itself would keep the graph in memory until the next collection."""
        given = values.copy()
        for place, ((index, kind), entry) in enumerate(zip(lifted, entries, strict=True)):
            if kind.fixed and type(entry) is Node:
                if kind.convert in (to_integer, to_index) and not entry.boolean and type(entry.ids) is int:
                    entry = entry if is_whole(entry.graph, entry.ids) else apply(primitives.FLOOR, entry)
                again = partial(self._with_entries, site, values, lifted, whole, *entries[:place])
                return known(lambda case: again(case, *entries[place + 1 :]), entry)  # noqa: B023
            given[index] = kind.convert(entry)  # type: ignore[misc]
        try:
            result = self.body(site, *given) if self._takes_site else self.body(*given)
        except ValueError:  # outside a mathematical function's domain
            return CellError.NUM
        if type(result) is int:
            return float(result)
        return result if whole else single(result)


def _prepare(argument: tuple[Tree, tuple[_Kind, Any]], context: Context) -> tuple[Any, _Kind | None]:
    """The value, and its kind if it still has to be converted entry by entry."""
    tree, (kind, default) = argument
    if kind.criterion and type(tree) is Chain and tree.operators == ("&",):
        symbol, compared = each(operand, tree.operands, context)
        if type(symbol) is str and symbol in ORDERINGS and type(compared) is Node:
            return Comparison(symbol, compared), None
        if type(symbol) is str and type(compared) is Varying and not compared.boolean:
            return Sought([symbol + to_text(number) for number in compared.numbers.tolist()]), None
    if kind.prepare is _lines and type(tree) is Reference and (stretches := read_growing(tree, context)):
        return stretches, None
    value = evaluate(tree, context.with_arrays() if kind.arrays else context)
    if value is OMITTED and default is not inspect.Parameter.empty:
        return default, None
    return kind.prepare(value, context.arrays), kind if kind.convert else None
