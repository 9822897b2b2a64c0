"""Records each construct as exported and as decomposed. The eager model gives the right answers."""

import copy
import io

import constructs
import torch
from recorder import record
from recording import Case, Program, write_recording
from requested import export_each
from tensors import map_leaves, pack_view

RELEASE = tuple(int(part) for part in torch.__version__.split(".")[:2])
# The runtime optimizes after the first calls.
ROUNDS = 3


def packed(arguments):
    return map_leaves(pack_view, torch.Tensor, list(arguments))


def cases_of(name, made):
    model = copy.deepcopy(made.model)
    calls = [packed(arguments) for arguments in made.inputs] * ROUNDS
    accepted = [
        record(model, f"{name}/{number}", inputs, made.differentiate)
        for number, inputs in enumerate(calls)
    ]
    rejected = [
        Case(f"{name}/rejected: {message}", packed(arguments), {})
        for message, arguments in made.rejected.items()
    ]
    return accepted + rejected


def export(name, folder):
    torch.manual_seed(0)
    made = getattr(constructs, name)()
    if made.since > RELEASE:
        return
    model, arguments = copy.deepcopy((made.model, made.inputs[0]))
    options = {"strict": False} if made.never_strict else {}
    forms = {
        "exported": torch.export.export(model, arguments, dynamic_shapes=made.shapes, **options)
    }
    if made.decomposes:
        forms["decomposed"] = forms["exported"].run_decompositions()
    programs = []
    for form, program in forms.items():
        file = io.BytesIO()
        torch.export.save(program, file, extra_files={"note.txt": "kept"})
        (folder / f"{name}.{form}.pt2").write_bytes(file.getvalue())
        programs.append(Program(file.getvalue(), cases=cases_of(f"{name}/{form}", made)))
    write_recording(folder, name, programs)


if __name__ == "__main__":
    export_each(export)
