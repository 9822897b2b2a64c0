"""Usage: export_model.py mobilenet_v3|deit FILE

Traces the model that tools/quickstart shows, with random weights."""

import sys
import warnings

import torch


def main(name: str, file: str) -> None:
    # Tracing warns of every Python value that it records.
    warnings.simplefilter("ignore")
    if name == "mobilenet_v3":
        import torchvision

        model = torchvision.models.mobilenet_v3_small(num_classes=14)
    else:
        import timm

        model = timm.create_model("deit_tiny_distilled_patch16_224", depth=2, num_classes=14)
    torch.jit.trace(model.eval(), torch.rand(1, 3, 224, 224), check_trace=False).save(file)


if __name__ == "__main__":
    main(*sys.argv[1:])
