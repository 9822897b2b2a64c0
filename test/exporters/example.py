"""What a family hands to the exporter."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Tuple

from torch import nn

# Extra files by which an archive tells the exporter and replay_model.cpp how it is to be run.
NEEDS_AUTOGRAD = "needs_autograd"
# In train() mode, with a step of SGD after each call. The first of its results is the loss.
LEARNING_RATE = "learning_rate"


class Call(NamedTuple):
    arguments: Tuple[Any, ...]
    method: str = "forward"


@dataclass
class Example:
    # A path stands for an archive that someone else published.
    model: "nn.Module | Path"
    # The calls of a run belong together, like the chunks of a stream. Tracing uses the very first.
    runs: List[List[Call]]
    # The step of a quantized or rounded output. It replaces the relative tolerance.
    step: float = 0.0
    # The exporter applies autocast only with its optimizer on.
    optimized: bool = False
    extra_files: Dict[str, str] = field(default_factory=dict)
    # Whether the results of the runs show what the case is meant to show.
    accept: Optional[Callable[[List[Any]], bool]] = None
    # Replaces the model when tracing, which takes and gives fewer types than scripting.
    traceable: Optional["Example"] = None


def example(model: nn.Module, *inputs: Any, **options: Any) -> Example:
    """One run of `forward` for each input, which is a tuple of arguments or a single one."""
    runs = [[Call(each if isinstance(each, tuple) else (each,))] for each in inputs]
    return Example(model.eval() if model.training else model, runs, **options)
