"""Usage: export_samples.py FOLDER

Saves one small model in every format that this PyTorch can write.
"""

import sys
from pathlib import Path

import torch


class Net(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(3, 2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        doubled = x + x
        return torch.matmul(doubled, self.linear.weight.t())


def main(folder: Path) -> None:
    def path(name: str) -> str:
        return str(folder / name)

    net, example = Net().eval(), (torch.ones(1, 3),)
    scripted = torch.jit.script(net)
    scripted.save(path("scripted.pt"))
    torch.jit.trace(net, example).save(path("traced.pt"))
    torch.save(net.state_dict(), path("checkpoint.pt"))
    torch.save(net.state_dict(), path("legacy.pt"), _use_new_zipfile_serialization=False)
    scripted._save_for_lite_interpreter(path("lite.ptl"))
    if torch.__version__.startswith("1."):
        # Later releases need the onnx package for this.
        torch.onnx.export(net, example, path("model.onnx"))
        return

    from safetensors.torch import save_file
    from torch.package import PackageExporter, package_exporter

    save_file(net.state_dict(), path("model.safetensors"))
    scripted._save_for_lite_interpreter(path("flatbuffer.ptl"), _use_flatbuffer=True)
    torch.export.save(torch.export.export(net, example), path("program.pt2"))
    # A package with TorchScript inside is the one most like a TorchScript archive.
    package_exporter._gate_torchscript_serialization = False
    with PackageExporter(path("package.pt")) as package:
        package.save_pickle("models", "net.pkl", scripted)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
