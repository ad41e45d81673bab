"""One finding for one mistake: causes come first, and what follows from them is folded in."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlrnn.formula.listing import listed
from xlrnn.messages import tr
from xlrnn.sheet.anatomy.trace import Nodes, Trace
from xlrnn.sheet.checks.findings import Finding, Kind

_MOST_FOLLOWED = 30  # wrong gradients that share no formula
_BACKWARD: tuple[Kind, ...] = "gradient", "update"
_SYMPTOMS: tuple[Kind, ...] = "score", "unused", "conflict", "dead", "saturated", *_BACKWARD
# In the order in which they are reported, each kind with those that it can cause.
_CAUSES: dict[Kind, tuple[Kind, ...]] = {
    "text": ("pattern", *_SYMPTOMS),
    "pattern": ("circular", *_SYMPTOMS),
    "circular": ("circular", *_SYMPTOMS),
    "score": ("score",),
    "loss": _BACKWARD,
    "activation": _BACKWARD,
    "unused": ("unused", "conflict", *_BACKWARD),
    "conflict": (),
    "gradient": _BACKWARD,
    "update": (),
    "identical": ("dead", "saturated"),
    "dead": (),
    "saturated": (),
    "mismatch": (),
}


def by_cause(findings: Iterable[Finding]) -> list[Finding]:
    causes: list[tuple[Finding, list[Finding]]] = []
    first_to_explain: dict[Kind, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: list(_CAUSES).index(finding.kind)):
        if finding.kind in first_to_explain:
            first_to_explain[finding.kind].append(finding)
            continue
        causes.append((finding, []))
        first_to_explain = dict.fromkeys(_CAUSES[finding.kind], causes[-1][1]) | first_to_explain
    return [_with_consequences(cause, consequences) for cause, consequences in causes]


def _with_consequences(cause: Finding, consequences: list[Finding]) -> Finding:
    message = cause.message
    if others := {cell for finding in consequences for cell in finding.cells} - set(cause.cells):
        message += " " + tr("Then check again: what is amiss in {cells} may follow from this.", cells=listed(others))
    return replace(cause, message=message, consequences=cause.consequences + consequences)


class WrongGradient(NamedTuple):
    finding: Finding
    nodes: list[int]  # the last of its calculation


def common_cause(trace: Trace, wrong: list[WrongGradient], innocent: np.ndarray, stop: Nodes = ()) -> Finding:
    """One slip in an error formula spoils every gradient after it. `innocent` are the nodes known to be right."""
    first = wrong[0].finding
    named = [cell for one in wrong for cell in one.finding.cells]

    def behind(chosen: Iterable[WrongGradient]) -> np.ndarray:
        return trace.upstream([node for one in chosen for node in one.nodes], stop) & trace.in_cell & ~innocent

    # Any two differ in some bit of their place in the list, so this finds all that two or more rest on.
    suspects = np.zeros_like(innocent)
    for bit in range((len(wrong) - 1).bit_length()):
        halves = ([one for place, one in enumerate(wrong) if place >> bit & 1 == side] for side in (0, 1))
        suspects |= np.logical_and(*map(behind, halves))
    for one in wrong[:_MOST_FOLLOWED] if not suspects.any() else ():
        own = behind([one])
        suspects |= own & (trace.depths == trace.depths[own].min(initial=trace.size))
    start = trace.cells_of(np.flatnonzero(suspects).tolist())

    message = first.message
    if len(wrong) > 1:
        message = tr("{count:,} gradients are wrong. For example, {example}", count=len(wrong), example=first)
    if set(start) - set(named):
        message += " " + tr("Start at {cells}: only the wrong gradients rest on that.", cells=listed(start))
    parts = [one.finding for one in wrong] if len(wrong) > 1 else []
    return replace(first, cells=list(dict.fromkeys(start + named)), message=message, consequences=parts)
