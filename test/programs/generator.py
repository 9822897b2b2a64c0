"""Writes a random program, one statement at a time, trying each on the inputs as it goes."""

from __future__ import annotations

import random
import re
from dataclasses import dataclass
from typing import Any

import torch
import vocabulary

PARAMETERS = ["x", "y", "z"]
NAMES = {"torch": torch, "F": torch.nn.functional}
EXPRESSIONS = [vocabulary.ARITHMETIC, vocabulary.FUNCTIONS, vocabulary.VIEWS, vocabulary.QUESTIONS]
# Beyond this, an absolute rounding error is too large for the functions that follow.
LARGEST_VALUE = 200
TRIES_PER_STATEMENT = 30


@dataclass
class Draft:
    source: str
    calls: list[list[torch.Tensor]]
    traced: bool
    # The positions of the inputs that require a gradient.
    variables: list[int]


def fresh(inputs: list[torch.Tensor], variables: list[int]) -> list[torch.Tensor]:
    return [x.clone().requires_grad_(i in variables) for i, x in enumerate(inputs)]


def is_tame(tensor: torch.Tensor) -> bool:
    return 0 < tensor.numel() < 2000 and bool(tensor.double().abs().max() < LARGEST_VALUE)


def is_safe_write(target: torch.Tensor, sources: list[torch.Tensor]) -> bool:
    """PyTorch leaves the result open if the target overlaps itself, or what is written to it."""
    storage = target.untyped_storage().data_ptr()
    return 0 not in target.stride() and all(
        source.untyped_storage().data_ptr() != storage for source in sources
    )


class Generator:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.numbers = torch.Generator().manual_seed(self.random.getrandbits(32))
        self.traced = self.random.random() < 0.3
        dtypes = [
            torch.float32,
            self.random.choice([torch.float32] * 4 + [torch.float64]),
            self.random.choice([torch.float32, torch.int64, torch.int64, torch.int32, torch.bool]),
        ]
        self.variables = [0, 1] if self.random.random() < 0.35 else []
        ranks = [self.random.choice(choices) for choices in ([2, 2, 3], [2], [1, 2, 2])]
        self.calls = [
            [self.input([2, rows, 4][-rank:], dtype) for rank, dtype in zip(ranks, dtypes)]
            for rows in self.random.sample([1, 2, 3, 4, 5], 3)
        ]
        self.tensors = list(PARAMETERS)
        self.statements: list[str] = []

    def input(self, shape: list[int], dtype: torch.dtype) -> torch.Tensor:
        values = torch.randn(shape, generator=self.numbers) * 2
        # Many functions have a kink at zero, where releases differ on the gradient.
        zeros = torch.rand(shape, generator=self.numbers) < (0 if self.variables else 0.1)
        return values > 0 if dtype == torch.bool else values.masked_fill(zeros, 0).to(dtype)

    def tensor(self) -> str:
        """Prefers the latest, so that statements build on one another."""
        return self.random.choice(self.tensors[-3:] if self.random.random() < 0.5 else self.tensors)

    def filled(self, templates: list[str], **given: str) -> str:
        choose = self.random.choice
        blanks = {name: self.tensor() for name in "abc"}
        blanks.update(k=choose(vocabulary.NUMBERS), d=choose(vocabulary.DIMENSIONS))
        return choose(templates).format(**{**blanks, "t": choose(vocabulary.DTYPES), **given})

    def expression(self, **given: str) -> str:
        return self.filled(self.random.choices(EXPRESSIONS, [6, 7, 8, 1])[0], **given)

    def proposal(self) -> tuple[str, list[str], tuple[str, str] | None]:
        """A statement, the tensors that it defines, and the target and source of its write."""
        new, target, source = f"v{len(self.tensors)}", self.tensor(), self.tensor()
        write = self.filled(vocabulary.WRITES, a=target, b=source)
        written = (target, source if len(re.findall(r"\b[xyz]\b|\bv\d+", write)) > 1 else "")
        kind = self.random.random()
        if kind < 0.22:
            return write, [], written
        if kind < 0.27:
            pair = [new, f"v{len(self.tensors) + 1}"]
            return f"{', '.join(pair)} = {self.filled(vocabulary.PAIRS)}", pair, None
        if kind < 0.82 or self.traced:
            return f"{new} = {self.expression()}", [new], None
        branch = f"if {self.filled(vocabulary.CONDITIONS)}:\n    "
        loop = f"for i in range({self.filled(vocabulary.TRIP_COUNTS)}):\n    "
        if kind < 0.87:
            return self.random.choice([branch, loop]) + write, [], written
        if kind < 0.92:
            first, second = self.expression(), self.expression()
            return f"{branch}{new} = {first}\nelse:\n    {new} = {second}", [new], None
        if kind < 0.97 or not self.variables:
            step = self.expression(a=new, k=self.random.choice(["i", *vocabulary.NUMBERS]))
            return f"{new} = {source}\n{loop}{new} = {step}", [new], None
        force = f"torch.autograd.grad([{target}.sin().sum()], [x], create_graph=True)[0]"
        return f"g{new} = {force}\nassert g{new} is not None\n{new} = g{new}", [new], None

    def accepts(self, statement: str, defined: list[str], written: tuple[str, str] | None) -> bool:
        before = compile("\n".join(self.statements), "before", "exec")
        for inputs in self.calls:
            scope: dict[str, Any] = {
                **NAMES,
                **dict(zip(PARAMETERS, fresh(inputs, self.variables))),
            }
            try:
                exec(before, scope)
                if written and not is_safe_write(
                    scope[written[0]], [scope[name] for name in written[1:] if name]
                ):
                    return False
                exec(statement, scope)
                if not all(is_tame(scope[name]) for name in (written[:1] if written else defined)):
                    return False
                # A write may spoil what an earlier statement keeps for its gradient.
                if written and self.variables:
                    values = [scope[name] for name in self.tensors]
                    torch.autograd.backward([v.sum() for v in values if v.requires_grad])
            except (RuntimeError, IndexError, ValueError, TypeError):
                return False
        return True

    def draft(self) -> Draft:
        for _ in range(self.random.randint(4, 12)):
            for _ in range(TRIES_PER_STATEMENT):
                statement, defined, written = self.proposal()
                if self.accepts(statement, defined, written):
                    self.statements.append(statement)
                    self.tensors += defined
                    break
        # What is not returned is fair game for the removal of dead code.
        results = [name for name in self.tensors[3:-1] if self.random.random() < 0.45]
        lines = "\n".join([*self.statements, f"return {', '.join([*results, self.tensors[-1]])},"])
        body = "".join(f"    {line}\n" for line in lines.splitlines())
        source = f"def forward({', '.join(PARAMETERS)}):\n{body}"
        return Draft(source, self.calls, self.traced, self.variables)
