"""Which of the numbers that a total rests on look like weights, and which like data or settings."""

import math
import re
from collections.abc import Iterable

from xlrnn.formula.address import Area, Cell
from xlrnn.formula.blocks import blocks
from xlrnn.sheet.setup import labels as words
from xlrnn.sheet.setup.labels import headings, labels, mentions, title
from xlrnn.sheet.setup.wiring import LOOKS_UP, MEASURES_DISTANCE, Wiring

_MULTIPLIES = re.compile(r"[*^]|(?<!\b1)/")  # the 1/ of a sigmoid aside
_STANDARDISES = re.compile(r"^\([^()*+]+-[^()*+]+\)/|^STANDARDIZE", re.IGNORECASE)
_SCALES = re.compile(rf"[\w$]+/[\w$]+$|{_STANDARDISES.pattern}", re.IGNORECASE)
_PHYSICAL_CONSTANTS = math.pi, 9.807, 8.314, 1.987, 0.08206, 273.15, 298.15, 8.617e-5, 1.381e-23  # g, R, T and k
_QUOTED_TO = 1e-3
_LAYER = 6  # so many weights side by side are a layer, and no list of settings
_FEWEST_KEYS = 5  # fewer whole numbers beside fractions may be weights by chance
FEW_CASES = 10  # so few may be the outputs of one case
_FITTED_DIGITS = 10  # nobody types so many: Solver or RAND left them


def guess_weights(wiring: Wiring, total: Cell, surely_a_score: bool) -> list[Cell]:
    """Any count of comparisons may be taken for an accuracy. Then it takes weights that are used as such."""
    total = wiring.repeated(total) or total
    by_use = _of_one_case if wiring.is_one_case(total) else _shared
    return by_use(wiring, total) or (_by_appearance(wiring, total) if surely_a_score else [])


def _of_one_case(wiring: Wiring, total: Cell) -> list[Cell]:
    """A weight is read by its own unit alone. An input is read by every unit, or is looked up, or is worked out."""
    readers = wiring.readers(total)

    def is_unit(cell: Cell) -> bool:
        text = wiring.text(cell)
        only_subtracts = "-" in text and not re.search(r"[*(]", text)
        is_error = only_subtracts and any(MEASURES_DISTANCE.search(wiring.text(after)) for after in readers[cell])
        has_other_job = any(job.search(text) for job in (MEASURES_DISTANCE, LOOKS_UP, _STANDARDISES))
        return len(wiring.reads(cell)) > 1 and not (is_error or has_other_job)

    numbers = _candidates(wiring, total)
    own = [cell for cell in numbers if len(readers[cell]) == 1 and is_unit(readers[cell][0])]
    units = {readers[cell][0] for cell in own}
    inputs = {read for unit in units for read in wiring.reads(unit)} - set(own) - units
    labelled = [cell for cell in numbers if _called(wiring, cell, words.WEIGHT_WORDS)]
    # A single unit reads its inputs just as it does its weights. And labels that all disagree know better.
    if not inputs or (len(labelled) > 1 and set(labelled).isdisjoint(own)):
        return []
    # A filter is read by many units, and the corners of the picture under it by one.
    shared = [cell for area in blocks(inputs.intersection(numbers)) for cell in _labelled_in(wiring, area)]
    pictures = [patch for patch in _patches(numbers) if len(patch) >= _LAYER and _is_input(patch, inputs - set(shared))]
    return list({*own, *shared}.difference(*pictures))


def _is_input(patch: list[Cell], inputs: set[Cell]) -> bool:
    return 3 * len(inputs.intersection(patch)) > 2 * len(patch)


def _shared(wiring: Wiring, total: Cell) -> list[Cell]:
    """A weight is read on behalf of many cases, and a datum on behalf of its own. Empty if that does not tell."""
    numbers, spread, cases = _candidates(wiring, total), wiring.spread(total), len(wiring.cases(total))
    least = max(2, min(3, cases), max(map(spread.__getitem__, numbers), default=0) / 4)
    shared: list[Cell] = []
    for patch in _patches(numbers):
        # A table shorter than the cases is no window of data, so a few readers are enough, as for a season's index.
        own = [cell for cell in patch if spread[cell] >= (min(least, 3) if len(patch) < cases else least)]
        # A list of parameters may hold a series' first value, which only the first case reads.
        is_list = 2 * len(patch) < cases and all(spread[cell] for cell in patch)
        shared += patch if 2 * len(own) > len(patch) and (is_list or len(patch) >= _LAYER) else own
    shared = _without_settings(wiring, total, shared)
    if len(shared) < 2 or cases <= FEW_CASES:  # the outputs of one case share its inputs
        corners = {area.first for area in blocks(set(numbers) - set(shared))}
        if sum(_called(wiring, cell, words.WEIGHT_WORDS) for cell in corners) >= (2 if len(shared) >= 2 else 1):
            return []
    if shared and any(_is_fitted(numbers[cell]) for cell in shared):  # then so may be an initial level, or a trend
        few = [patch for patch in _patches(numbers) if 2 * len(patch) < cases]
        if len(few) <= _LAYER:
            shared += [cell for patch in few for cell in patch if _is_fitted(numbers[cell])]
    return shared


def _by_appearance(wiring: Wiring, total: Cell) -> list[Cell]:
    """Where each row has weights of its own, or there is only one case: those labelled so, or all but the data."""
    numbers = list(_candidates(wiring, total))
    areas = blocks([cell for cell in numbers if not _called(wiring, cell, words.SETTING_WORDS)] or numbers)
    labelled = [cell for area in areas for cell in _labelled_in(wiring, area)]
    if len(labelled) >= 2:
        return labelled
    largest = max((area.size for area in areas), default=0)
    return [cell for area in areas if 2 * area.size <= largest or largest == 1 for cell in area.cells()]


def _labelled_in(wiring: Wiring, area: Area) -> list[Cell]:
    """A label at its corner stands for a whole block, unless the other cells have labels too."""
    labelled = [cell for cell in area.cells() if _called(wiring, cell, words.WEIGHT_WORDS)]
    others = set(area.cells()) - set(labelled)
    whole = area.first in labelled and not any(labels(wiring.snapshot, cell) for cell in others)
    return list(area.cells()) if whole else labelled


def _candidates(wiring: Wiring, total: Cell) -> dict[Cell, float]:
    """Less the learning rate and its like, and the whole numbers that a lookup searches."""
    numbers, keys = wiring.numbers(total), set[Cell]()

    def are_keys(area: Area) -> bool:
        values = {numbers[cell] for cell in area.cells()}
        return len(values) > 1 and all(value.is_integer() and value >= 0 for value in values)

    for area in blocks(wiring.looked_up(total).intersection(numbers)):
        first, rest = area._replace(right=area.left), area._replace(left=area.left + 1)
        if are_keys(area) and (area.shape[1] == 1 or are_keys(rest)):
            keys.update(area.cells())
        elif are_keys(first) and (area.shape[0] >= _FEWEST_KEYS or are_keys(area)):
            keys.update(first.cells())
    return {
        cell: value
        for cell, value in numbers.items()
        if cell not in keys and not words.is_labelled(wiring.snapshot, cell, words.OPTIMISER_WORDS)
    }


def _without_settings(wiring: Wiring, total: Cell, shared: list[Cell]) -> list[Cell]:
    """A scale, a discount or a physical constant serves every case too."""
    numbers, patches, every = wiring.numbers(total), _patches(shared), set(shared)
    snapshot, inputs = wiring.snapshot, _input_names(wiring, total, shared)
    named = {cell for cell in shared if words.is_labelled(snapshot, cell, words.WEIGHT_WORDS)}
    texts = {cell: set(words.all_labels(snapshot, cell, wiring.known_headings)) - inputs for cell in shared}
    others = [[cell for cell in patch if not mentions(texts[cell], words.SETTING_WORDS)] for patch in patches]
    is_network = any(len(patch) >= _LAYER for patch in others)
    solved = any(_is_fitted(numbers[cell]) for cell in shared)
    unknowns = {cell for cell in shared if mentions([title(snapshot, cell)], words.UNKNOWN_WORDS)}
    kept: list[Cell] = []
    for patch, unlabelled in zip(patches, others, strict=True):
        if is_network:
            lone_setting = len(patch) == 1 and numbers[patch[0]] != 0 and not _joins_in(wiring, total, patch[0], every)
            settings = set(patch) if lone_setting else set(patch) - set(unlabelled)
        elif solved:  # Solver leaves a short number only at a bound
            bounds = (0.0, 1.0) if any(_is_fitted(numbers[cell]) for cell in patch) else (0.0,)
            settings = {cell for cell in patch if not _is_fitted(numbers[cell]) and numbers[cell] not in bounds}
        elif unknowns:
            settings = set(patch) - unknowns
        else:
            settings = {cell for cell in patch if _is_constant(wiring, total, cell, inputs)}
        kept += [cell for cell in patch if cell in named or cell not in settings]
    return kept


def _is_constant(wiring: Wiring, total: Cell, number: Cell, inputs: set[str]) -> bool:
    """Among the numbers of a fit that has not been solved."""
    snapshot, value = wiring.snapshot, wiring.numbers(total)[number]
    if mentions({*labels(snapshot, number), title(snapshot, number)} - inputs, words.CONSTANT_WORDS):
        return True
    if any(math.isclose(value, known, rel_tol=_QUOTED_TO) for known in _PHYSICAL_CONSTANTS) and value % 1:
        return True
    readers = wiring.readers(total)[number]
    below = number._replace(row=number.row + 1)
    if below in readers and len(readers) < len(wiring.cases(total)):  # it starts a series
        return True
    return all(_SCALES.match(wiring.text(cell)) for cell in readers) and _scales_the_answers(wiring, total, number)


def _scales_the_answers(wiring: Wiring, total: Cell, number: Cell) -> bool:
    """Whether both sides of an error rest on it."""
    sides = [read for case in wiring.cases(total)[-1:] for read in wiring.reads(case)]
    if len(sides) == 1:  # the difference may have a cell of its own
        sides = wiring.reads(sides[0])
    return len(sides) > 1 and all(number in wiring.cone(side) for side in sides)


def _joins_in(wiring: Wiring, total: Cell, number: Cell, shared: set[Cell]) -> bool:
    """Whether every formula that reads this number reads other weights too, or takes it as a bias or a threshold."""

    def has_others(cells: Iterable[Cell]) -> bool:
        return any(cell in shared and cell != number for cell in cells)

    for reader in wiring.readers(total)[number]:
        reads, text = wiring.reads(reader), wiring.text(reader)
        if has_others(reads):
            continue
        only_compares_data = not re.search("[-+]", text) and not has_others(wiring.cone(reader))
        if len(reads) == 1 or _MULTIPLIES.search(text) or only_compares_data:
            return False
    return True


def _is_fitted(value: float) -> bool:
    return float(f"{value:.{_FITTED_DIGITS - 1}g}") != value


def _called(wiring: Wiring, cell: Cell, pattern: re.Pattern[str]) -> bool:
    return mentions(labels(wiring.snapshot, cell) or headings(wiring.snapshot, cell, wiring.known_headings), pattern)


def _input_names(wiring: Wiring, total: Cell, shared: list[Cell]) -> set[str]:
    """The headings of the data. An input may be called "temperature", and then so are its weights."""
    data = wiring.numbers(total).keys() - set(shared)
    edges = [edge for area in blocks(data) for edge in (area._replace(bottom=area.top), area._replace(right=area.left))]
    return {text for edge in edges for cell in edge.cells() for text in labels(wiring.snapshot, cell)}


def _patches(cells: Iterable[Cell]) -> list[list[Cell]]:
    """The cells in groups that touch."""
    left, patches = dict.fromkeys(cells), []
    while left:
        patch = [left.popitem()[0]]
        for sheet, row, column in patch:
            for down, across in (0, 1), (0, -1), (1, 0), (-1, 0):
                if (neighbour := Cell(sheet, row + down, column + across)) in left:
                    del left[neighbour]
                    patch.append(neighbour)
        patches.append(patch)
    return patches
