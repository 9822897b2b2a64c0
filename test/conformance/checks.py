"""The promises under test. Each function gives a line for each case that breaks one."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Collection

from backports import TESTED_BY_DROPIN, Use, operators_of, read_uses, without_case
from exports import reexported
from running import Results, Runtime, release_order, wrong_or_crashed

AMBIGUOUS = "The older meaning stays."
# Cases of rounding, and of kernels that the runtime has only for a GPU.
NEEDS_EXPORTER = re.compile(r"float16/|layer_norm/|^written.(low_precision|gpu_only)/")
# The exporter lets a negative bound for bytes wrap around, which later runtimes no longer do.
FIXED_IN_2_15 = re.compile(r"u8.clamp\(-1, 5\)")
# Where an old release gives garbage, which the drop-in fixes in any archive.
NO_VALID_RESULT = re.compile(
    "|".join(
        [
            r"^_softmax_backward_data/.*strided",  # It takes the input for contiguous.
            r"^native_group_norm/.*strided",  # So does this.
            r"conv_transpose.*bfloat16|bfloat16.*convolution",  # It is not transposed.
            r"^aminmax/.*/5$",  # A tensor without dimensions gains one.
            r"u8.clone\(\).clamp_\(-1",  # The bound wraps around.
            r"^addbmm/.*/inplace/",  # A product of nothing leaves out `beta`.
            r"conv.d\(image\[:, :0\]",  # With no channels, most kernels crash.
            r"isin\(.*\[:, 0\]",  # Strides are ignored.
            r"svd\(matrix, True, False",  # The zeros have other shapes than documented.
            r"histc\(nans",  # NaN is cast to an index.
            r"scaled_dot_product_attention\(image, image, image, image > 1",  # NaN for no keys.
            r"matrix_exp\(torch.stack\(\[nans",  # Nothing is written for NaN.
            r"^addr/float32/traced/5$",  # A factor of zero hides NaN.
            r"^linspace/int64",  # The step is rounded in a part of the range.
            r"^unique_consecutive/.*/258$",  # No slices give a vector.
            r"^unique/b?float16",  # The order is a hash table's.
            r"linalg.lstsq\b",  # The default driver starts from uninitialised pivots.
        ]
    )
)


def replay_settled(runtime: Runtime, cases: Path, names: Collection[str] | None = None) -> Results:
    """From 2.1 on, an archive may be the runtime's own, and then keeps its meanings and rounding.

    Such a case is replayed with a later exporter stated, provided that it has warned of a meaning.
    """
    results = runtime.replay(cases, names=names)
    if release_order(runtime.release) >= (2, 15):
        results = {name: each for name, each in results.items() if not FIXED_IN_2_15.search(name)}
    if not runtime.later_exporter():
        return results
    unsettled = [
        name
        for name, result in results.items()
        if result["verdict"] != "match"
        and (
            NEEDS_EXPORTER.search(name) or any(AMBIGUOUS in line for line in result.get("log", ()))
        )
    ]
    return {**results, **runtime.replay(cases, names=unsettled, **runtime.later_exporter())}


def broken_backports(results: Results) -> list[str]:
    """A backport that does not compile looks like a refusal, but is a bug."""
    return [
        f"{name}: {result['detail']}"
        for name, result in results.items()
        if "does not compile here" in result["detail"]
    ]


def is_meant_for(use: Use, release: str) -> bool:
    order = release_order(release)
    return release_order(use.broken_from or release) <= order and (
        use.fixed_in is None or order < release_order(use.fixed_in)
    )


def reached(results: Results) -> set[str]:
    """The functions that took part in a matching case."""
    return {
        function
        for result in results.values()
        if result["verdict"] == "match"
        for line in result["log"]
        for function in re.findall(r"by the backport (\w+)", line)
    }


def unused_backports(used: set[str], releases: Collection[str]) -> list[str]:
    uses = [
        use
        for use in without_case(read_uses(), set())
        if use.function and any(is_meant_for(use, release) for release in releases)
    ]
    unused = {
        f"{use.file}: {use.function}" for use in uses if use.function not in used | TESTED_BY_DROPIN
    }
    return [f"{name} was never reached" for name in sorted(unused)]


def unmatched(results: Results) -> list[str]:
    """The written cases that stand for fixed faults must not pass by being refused."""
    titles = ("fixes", "gradients", "faster", "low_precision", "gpu_only", "detection")
    groups = tuple(f"written.{title}/" for title in titles)
    required = {name: result for name, result in results.items() if name.startswith(groups)}
    if not required:
        return ["no case ran"]
    return [
        f"{name}: {result['verdict']}: {result['detail']}"
        for name, result in required.items()
        if result["verdict"] != "match"
    ]


def with_valid_results(results: Results) -> Results:
    return {name: result for name, result in results.items() if not NO_VALID_RESULT.search(name)}


def harm(runtime: Runtime, own_cases: Path, *options: str) -> list[str]:
    """Cases from the runtime's own release whose bits the drop-in changes."""
    stock = runtime.stock().replay(own_cases, *options)
    ours = runtime.replay(own_cases, *options)
    ran = [name for name, result in with_valid_results(stock).items() if "digest" in result]
    if not ran:
        return ["no case ran"]
    differing = [name for name in ran if stock[name]["digest"] != ours[name].get("digest")]
    if not differing:
        return []
    # Some old kernels return uninitialised memory, which is never the same twice.
    again = runtime.stock().replay(own_cases, *options, names=differing, MALLOC_PERTURB_="90")
    return [
        f"{name}: other bits with the drop-in {ours[name]['detail']}"
        for name in differing
        if again[name].get("digest") == stock[name]["digest"]
    ]


def older_exporter(runtime: Runtime, cases: Path, exporter: str) -> list[str]:
    """Changed meanings, from a release whose archives may not tell which one they want."""
    folder = reexported(cases, exporter, operators_of("changed"))
    stated = with_valid_results(runtime.replay(folder, LIBTORCH_COMPAT_EXPORTER=exporter))
    if not any(result["verdict"] == "match" for result in stated.values()):
        return ["no case ran"]
    unwarned = {
        name: result
        for name, result in with_valid_results(runtime.replay(folder)).items()
        if not any(AMBIGUOUS in line for line in result.get("log", ()))
    }
    return [
        *(f"stated to be from {exporter}: {line}" for line in wrong_or_crashed(stated)),
        *(f"from {exporter}, with no warning: {line}" for line in wrong_or_crashed(unwarned)),
    ]


def lost_without_optimizer(runtime: Runtime, cases: Path, results: Results) -> list[str]:
    """Matching cases that would not match in a long function, which runs unoptimized."""
    matching = [name for name, result in results.items() if result["verdict"] == "match"]
    if not matching:
        return ["no case ran"]
    plain = runtime.replay(cases, "--unoptimized", "--runs=1", names=matching)
    return [
        f"{name}: {result['verdict']} without the optimizer: {result['detail']}"
        for name, result in plain.items()
        if result["verdict"] != "match"
    ]


def lost_by_converting(runtime: Runtime, cases: Path, converted: Path) -> list[str]:
    """Backports that the stock runtime cannot run once they are converted."""
    saved = runtime.stock().replay(converted)
    if not saved:
        return ["no case ran"]
    failed = [name for name, result in saved.items() if result["verdict"] != "match"]
    unsaved = runtime.replay(cases, names=failed, **runtime.later_exporter())
    return [
        f"{name}: {saved[name]['verdict']} once converted: {saved[name]['detail']}"
        for name in failed
        if unsaved[name]["verdict"] == "match"
    ]
