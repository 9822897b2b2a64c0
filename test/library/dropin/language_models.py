"""Small modules for TorchScript's newer language. Each takes one 2x3x4 tensor."""

import enum
from typing import Any, Dict, List, NamedTuple, Optional, Tuple, Union

import torch
from torch import Tensor, nn

INTERFACES = {"Layer"}
FAILING = {"ReachedOperator", "RaisesValueError", "FailsAfterEdits", "NeedsLibrary"}

library = torch.library.Library("elsewhere", "DEF")
library.define("twice(Tensor x) -> Tensor")


class Pair(NamedTuple):
    first: Tensor
    second: None


class Nones(nn.Module):
    tagged: Dict[str, List[None]]

    def __init__(self):
        super().__init__()
        self.nothing = None
        self.tagged = {"a": [None]}

    def ignore(self, value: None) -> None:
        return value

    def forward(self, x: Tensor):
        return Pair(x + 1, self.ignore(self.nothing)), self.tagged["a"]


class Slices(nn.Module):
    def forward(self, x: Tensor):
        sizes = x.size() + [7, 9]
        end: Optional[int] = None if x.dim() > 1 else 1
        word = "backport" + str(x.dim())
        lists = sizes[:-2], sizes[:], sizes[::-1], sizes[3:0:-2], sizes[-9::-1], sizes[1:end]
        return lists, word[:-2], word[::-3], word[1::2], x[:, :end, 1:]


class Unions(nn.Module):
    stored: Union[int, str]

    def __init__(self):
        super().__init__()
        self.stored = "four"

    def total(self, items: Union[Tensor, List[Tensor], None]) -> float:
        if items is None:
            return -1.0
        if isinstance(items, list):
            return float(torch.stack(items).sum())
        return float(items.sum())

    def forward(self, x: Tensor):
        either: Union[int, float] = 1
        if x.dim() == 3:
            either = 2.5
        stored = self.stored
        length = len(stored) if isinstance(stored, str) else stored
        return self.total(None), self.total(x), self.total([x, x]), either, length


class TensorOrInt(nn.Module):
    def size(self, item: Union[Tensor, int]) -> int:
        return item.numel() if isinstance(item, Tensor) else item

    def forward(self, x: Tensor):
        return self.size(x), self.size(x.dim())


class OptionalUnion(nn.Module):
    def forward(self, x: Tensor):
        last: Union[Tensor, Dict[str, Tensor], None] = None
        for i in range(x.dim()):
            if i == 2:  # noqa: SIM108 - a ternary of two types does not compile
                last = x + i
            else:
                last = {"x": x}
        if last is None:
            return x, 0
        return (last, 1) if isinstance(last, Tensor) else (last["x"], 2)


class AnyResult(nn.Module):
    def forward(self, x: Tensor) -> Any:
        if x.size(0) == 1:
            return x
        return x, x + 1


@torch.jit.interface
class Layer(nn.Module):
    def forward(self, input: Tensor) -> Tensor:
        pass


class IndexedModules(nn.Module):
    def __init__(self):
        super().__init__()
        self.listed = nn.ModuleList([nn.ReLU(), nn.Linear(4, 4), nn.Tanh()])
        self.named = nn.ModuleDict({"n2": nn.Tanh(), "n3": nn.Linear(4, 2)})

    def forward(self, x: Tensor):
        first: Layer = self.listed[x.dim() - 2]
        last: Layer = self.listed[x.dim() - 1]
        named: Layer = self.named["n" + str(x.dim())]
        return first.forward(x), last.forward(x), named.forward(x)


class AnnotatedLiterals(nn.Module):
    def count(self, items: Optional[List[int]]) -> int:
        return -1 if items is None else len(items)

    def forward(self, x: Tensor):
        dims: Optional[List[int]] = None
        sizes: Union[List[int], int] = 4
        if x.dim() == 3:
            dims = torch.jit.annotate(List[int], [])
        if x.size(0) == 2:
            sizes = [1, 2]
        return self.count(dims), isinstance(sizes, list), torch.norm(x, dim=1)


class BoolKeys(nn.Module):
    def __init__(self):
        super().__init__()
        self.limits = {True: 2000, False: 1000}

    def forward(self, x: Tensor):
        flag = x.dim() == 3
        self.limits[flag] = 7
        literal = {True: x, False: -x}[flag]
        return self.limits[self.training], flag in self.limits, self.limits.get(flag, 0), literal


class EmptyTuple(nn.Module):
    def nothing(self) -> Tuple[()]:
        return ()

    def forward(self, x: Tensor):
        return self.nothing(), x * 2


class Layout(enum.Enum):
    ROWS = "rows"
    COLUMNS = "columns"


class Level(enum.Enum):
    LOW = 1
    HIGH = 300


class Enums(nn.Module):
    def __init__(self):
        super().__init__()
        self.layout = Layout.COLUMNS
        self.levels = [Level.HIGH, Level.LOW, Level.HIGH]

    def forward(self, x: Tensor):
        y = x.transpose(1, 2) if self.layout == Layout.COLUMNS else x
        levels = [(level.name, level.value) for level in self.levels]
        return y, self.layout != Layout.ROWS, self.layout.value, levels


class WithNoGrad(nn.Module):
    def forward(self, x: Tensor):
        with torch.no_grad():
            y = x * 3
        return y, torch.is_grad_enabled()


class SwitchesAutograd(nn.Module):
    def forward(self, x: Tensor):
        weight = torch.ones_like(x).requires_grad_()
        before = torch.is_grad_enabled()
        torch.set_grad_enabled(False)
        y = x * weight
        torch.set_grad_enabled(before)
        return y, y.requires_grad


@torch.jit.script
class Depth:
    def __init__(self):
        self.value = 0

    def __enter__(self) -> int:
        self.value += 1
        return self.value

    def leave(self) -> bool:
        self.value -= 1
        return True

    def __exit__(self, kind: Any, value: Any, traceback: Any) -> bool:
        return self.leave()


class ExitWithResult(nn.Module):
    def forward(self, x: Tensor):
        depth = Depth()
        with depth as inside:
            y = x * inside
        return y, depth.value


class Profiled(nn.Module):
    def forward(self, x: Tensor):
        with torch.autograd.profiler.record_function("doubling"):
            y = x * 2
        return y, x


class SetState(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = 3
        self.bias = None

    @torch.jit.export
    def __getstate__(self):
        return self.scale, self.training

    @torch.jit.export
    def __setstate__(self, state: Tuple[int, bool]):
        self.scale = state[0]
        self.training = state[1]

    def forward(self, x: Tensor):
        return x * self.scale, self.bias


def double_input(module, inputs: Tuple[Tensor]) -> Tuple[Tensor]:
    return (inputs[0] * 2,)


def add_input(module, inputs: Tuple[Tensor], output: Tensor) -> Tensor:
    return output + inputs[0]


class ForwardHooks(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Tanh()
        self.inner.register_forward_pre_hook(double_input)
        self.inner.register_forward_hook(add_input)

    def forward(self, x: Tensor):
        return self.inner(x)


class Accents(nn.Module):
    def forward(self, x: Tensor):
        return ['café "au" lait', "猫"][x.dim() - 3], "猫"


class ListBuiltins(nn.Module):
    def forward(self, x: Tensor):
        sizes = x.size()
        return any([size > 3 for size in sizes]), any([0, 0]), sum(sizes), x.is_cpu  # noqa: C419


class StringLists(nn.Module):
    def forward(self, x: Tensor):
        names = ["p2", "p" + str(x.dim()), "p2", "p5"]
        found = names.index("p3"), names.count("p2")
        names.remove("p2")
        elsewhere = x.device != torch.device("cuda", x.dim())
        return found, names, names == ["p3", "p2", "p5"], names != ["p3", "p2"], elsewhere


class UnreachedComplex(nn.Module):
    def forward(self, x: Tensor):
        return x * 2j if x.is_complex() else x * 2


class UnreachedOperators(nn.Module):
    def forward(self, x: Tensor):
        if x.dim() == 9:
            x = torch._convert_weight_to_int4pack(x, 2) + torch._weight_int4pack_mm(x, x, 32, x)
        return x + 1


class ReachedOperator(nn.Module):
    def forward(self, x: Tensor):
        return torch._convert_weight_to_int4pack(x, 2), x


class RaisesValueError(nn.Module):
    def forward(self, x: Tensor):
        if x.dim() == 3:
            raise ValueError(f"cannot take {x.dim()} dimensions")
        return x


class FailsAfterEdits(nn.Module):
    """Old runtimes get another text than the archive's before the line that fails."""

    def forward(self, x: Tensor):
        if x.is_complex():
            x = x * 1j + 2j + 3j + 4j + 5j + 6j + 7j + 8j + 9j
        y = x.view(5, 5)  # the line that fails
        return y.neg().abs().exp()


class NeedsLibrary(nn.Module):
    def forward(self, x: Tensor):
        return torch.ops.elsewhere.twice(x)  # the line that needs a library
