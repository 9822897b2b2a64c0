"""Runs an archive that was converted for a GPU on the fake one."""

from __future__ import annotations

import io
import pickle
import zipfile
from typing import Any

import torch
from fake_gpu import FakeGpu, GpuTensor, held_in
from recorder import nodes_of
from torch.utils._pytree import tree_map_only


class Anything:
    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


def storages_on_gpu(path: str) -> set[bytes]:
    """The bytes of each, by which they are known again after a load onto the CPU."""
    found = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            return Anything

        def persistent_load(self, tag: Any) -> None:
            if tag[3].startswith("cuda"):
                found.add(archive.read(f"{root}/{folder}/{tag[2]}"))

    with zipfile.ZipFile(path) as archive:
        root = archive.namelist()[0].split("/")[0]
        for folder in ("data", "constants"):
            Reader(io.BytesIO(archive.read(f"{root}/{folder}.pkl"))).load()
    return found


def run_archive(device: FakeGpu, path: str, *inputs: Any) -> Any:
    on_gpu = storages_on_gpu(path)

    def placed(tensor: torch.Tensor) -> torch.Tensor:
        whole = torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage())
        return GpuTensor(tensor.detach()) if whole.numpy().tobytes() in on_gpu else tensor

    module = torch.jit.load(path, "cpu")
    for part in module.modules():
        for name, (kind, _) in part._concrete_type.get_attributes().items():
            if "Tensor" in str(kind):
                part._c.setattr(name, tree_map_only(torch.Tensor, placed, part._c.getattr(name)))
    graph = module.graph.copy()
    torch._C._jit_pass_inline(graph)
    for node in list(nodes_of(graph)):
        # This overload would start CUDA.
        if "to.prim_Device" in node.schema() and node.inputsAt(2).node().mustBeNone():
            x, where, _, blocking, copy = node.inputs()
            with graph.insert_point_guard(node):
                dtype = graph.insert("prim::dtype", [x])
                node.output().replaceAllUsesWith(
                    graph.insert("aten::to", [x, where, dtype, blocking, copy])
                )
            node.destroy()
        elif node.kind() == "prim::Constant" and node.output().type().kind() == "TensorType":
            node.t_("value", placed(node.t("value")))
    forward = torch._C._create_function_from_graph("forward", graph)
    defaults = [each.default_value for each in module.forward.schema.arguments[1 + len(inputs) :]]
    moved = tree_map_only(torch.Tensor, GpuTensor, [*inputs, *defaults])
    with torch.jit.optimized_execution(False), torch._C._AutoDispatchBelowAutograd(), device:
        result = held_in(forward(module._c, *moved))
    assert device.stray is None, f"{path}: {device.stray}"
    return result
