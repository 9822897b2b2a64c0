"""Usage: result_rules.py TABLE REPORT

Watches the calls that OpInfo's samples make, and writes which of them break a rule of the
library's results.txt, and which of its operators they have reached.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import sys
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any, Iterator

import torch
from export_opinfo import load_database
from tensors import flatten
from torch.utils._python_dispatch import TorchDispatchMode

SAMPLES_OF_EACH_ENTRY = 40


def read_rules(table: Path) -> dict[str, set[str]]:
    rules: dict[str, set[str]] = defaultdict(set)
    for line in table.read_text().splitlines():
        facts, _, operators = line.partition("#")[0].partition(":")
        for operator in operators.split():
            rules[operator] |= set(facts.split())
    return dict(rules)


def broken(rules: set[str], arguments: dict[str, Any], result: torch.Tensor) -> Iterator[str]:
    operands = [each for each in flatten(arguments) if isinstance(each, torch.Tensor)]
    first = operands[0] if operands else result
    floating = [each.dtype for each in operands if each.is_floating_point()]
    sizes = arguments.get("size", arguments.get("shape"))
    goes_by_operands = not any(arguments.get(name) for name in ("dtype", "out_dtype"))
    holds = {
        "keeps_dtype": result.dtype == first.dtype or not goes_by_operands,
        "keeps_float": result.dtype == first.dtype
        or not (goes_by_operands and first.is_floating_point()),
        "promotes": result.dtype in floating or not floating,
        "multiplies": set(floating) <= {result.dtype},
        "gives_bool": result.dtype == torch.bool,
        "keeps_rank": result.dim() == first.dim(),
        "reduces": result.dim() == first.dim() or not arguments.get("keepdim"),
        "broadcasts": result.dim() == max((each.dim() for each in operands), default=0),
        "takes_sizes": sizes is None or result.dim() == len(sizes),
        "convolves": result.dim() == first.dim(),
    }
    return (rule for rule in rules if not holds[rule])


class RuleWatcher(TorchDispatchMode):
    def __init__(self, rules: dict[str, set[str]]) -> None:
        super().__init__()
        self.rules = rules
        self.reached: set[str] = set()
        self.broken: set[str] = set()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        name = func._schema.name.partition("::")[2]
        if name in self.rules and flatten(result) and torch.is_tensor(flatten(result)[0]):
            names = (formal.name for formal in func._schema.arguments)
            arguments = {**dict(zip(names, args)), **(kwargs or {})}
            self.reached.add(name)
            for rule in broken(self.rules[name], arguments, flatten(result)[0]):
                self.broken.add(f"{func}: {rule}")
        return result


def main(table: Path, report: Path) -> None:
    warnings.simplefilter("ignore")
    watcher = RuleWatcher(read_rules(table))
    for info in load_database().values():
        if (info.aten_name or info.name).rpartition(".")[2] not in watcher.rules:
            continue
        for dtype in info.supported_dtypes("cpu") & {torch.float32, torch.bfloat16, torch.int32}:
            for sample in itertools.islice(info.sample_inputs("cpu", dtype), SAMPLES_OF_EACH_ENTRY):
                with contextlib.suppress(Exception), torch.inference_mode(), watcher:
                    info.op(sample.input, *sample.args, **sample.kwargs)
    unreached = sorted(set(watcher.rules) - watcher.reached)
    report.write_text(json.dumps({"broken": sorted(watcher.broken), "unreached": unreached}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
