"""The functions of torch.jit that have no public name from 2.16 on, for any release."""

import torch

if hasattr(torch.jit, "load"):
    from torch.jit import load, save, script, trace
else:
    from torch.jit._script import script
    from torch.jit._serialization import load, save
    from torch.jit._trace import trace

__all__ = ["load", "save", "script", "trace"]
