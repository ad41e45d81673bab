"""From a command's options to its job, and from the result to standard output, for people or for programs."""

import argparse
import dataclasses
import json
import math
from contextlib import nullcontext
from typing import Any

import xlrnn
from xlrnn.messages import tr
from xlrnn.phases import job


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help=tr("print the result as one JSON object"))


def call_job(options: argparse.Namespace, **further: object) -> Any:
    """The public function that has the command's name."""
    ours = ("command", "run", "json", "copy", "paste")
    given = {key: value for key, value in vars(options).items() if value is not None and key not in ours}
    with job():
        return getattr(xlrnn, options.command)(**given, **further)


def print_result(result: object, options: argparse.Namespace) -> None:
    """`result` is a dataclass whose str() is for people. Fields with repr=False stay out of the JSON."""
    print(json.dumps(_plain(result)) if options.json else result)


def run_job(options: argparse.Namespace) -> int:
    print_result(call_job(options), options)
    return 0


def run_training(options: argparse.Namespace, **further: object) -> int:
    from xlrnn.ui.cli.progress import watched  # which loads NumPy
    from xlrnn.ui.cli.second_compiler import second_compiler

    total = vars(options).get("max_iterations") or vars(options).get("max_loops")
    with (
        watched(total, tr("loops") if options.command == "loop" else tr("iterations")) as (progress, stop),
        second_compiler() if options.command in ("demo", "train") else nullcontext(),
    ):
        result = call_job(options, progress=progress, stop=stop, **further)
    print_result(result, options)
    return 0 if options.command in ("fit", "forecast") or result.reached else 1


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value) if field.repr}
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list) or type(value) is tuple:
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)
