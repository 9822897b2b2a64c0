"""The promises under test. Each function gives a line for each case that breaks one."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Collection

from exports import reexported
from registry import TESTED_BY_DROPIN, Use, operators_of, read_uses, without_case
from running import NEWEST, STATED, Results, Runtime, release_order, wrong_or_crashed
from written import NO_ORIGINAL

UNSETTLED = "the archive does not tell which release wrote it"
KINKS = "written.kinks/"
# Cases of the order of distinct values, of the gradient at a kink, and of the rounding noise that
# a norm of a single value gives in place of zero.
OPEN = re.compile(rf"unique|^{KINKS}|^native_layer_norm/.*/1[01]$")
# Cases of rounding, and the share of the largest value that it may account for.
ROUNDS = re.compile(r"float16/|layer_norm/|^written.(low_precision|scalars)/")
ROUNDING = "--tolerance=0.05"
# The exporter lets a negative bound for bytes wrap around, which later runtimes no longer do.
FIXED_IN_2_15 = re.compile(r"u8.clamp\(-1, 5\)")
# A runtime that is no older than the exporter keeps these kernels, and has none for the CPU.
ONLY_ON_CUDA = re.compile(r"^written.gpu_only/.*aten._(scaled_dot_product|fused_rms_norm)")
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
            r"_unique2?\(nans",  # NaN breaks the order and the counts.
            r"\* 0\).signbit",  # The sign of a zero is ignored.
            r"^written.scalars/",  # The number is cast to half.
            r"linalg.lstsq\b",  # The default driver starts from uninitialised pivots.
        ]
    )
)


def is_unsettled(result: dict[str, Any]) -> bool:
    return result["verdict"] == "refused" and UNSETTLED in result["detail"]


def replay_by_default(
    runtime: Runtime, cases: Path, *options: str, names: Collection[str] | None = None
) -> Results:
    """With nothing set. Where the exporter matters, "stated" has the result once it is stated.

    That is where a meaning is unsettled. From 2.1 on an archive may also be the runtime's own, and
    then keeps its order and its rounding. Such a case has the verdict "open", and so has one that
    differs in the gradient at a kink.
    """
    results = runtime.replay(cases, *options, names=names)
    if release_order(runtime.release) >= (2, 15):
        results = {name: each for name, each in results.items() if not FIXED_IN_2_15.search(name)}
    if release_order(runtime.release) >= release_order(NEWEST):
        results = {name: each for name, each in results.items() if not ONLY_ON_CUDA.search(name)}
    may_be_own = release_order(runtime.release) >= (2, 1)
    again = [
        name
        for name, result in results.items()
        if is_unsettled(result) or (result["verdict"] != "match" and (may_be_own or KINKS in name))
    ]
    for name, stated in runtime.replay(cases, *options, names=again, **STATED).items():
        results[name]["stated"] = stated
    doubtful = [
        name
        for name in again
        if (results[name]["verdict"], results[name]["stated"]["verdict"]) == ("wrong", "match")
    ]
    rounded = runtime.replay(cases, ROUNDING, names=filter(ROUNDS.search, doubtful))
    for name in doubtful:
        if OPEN.search(name) or rounded.get(name, {}).get("verdict") == "match":
            results[name]["verdict"] = "open"
    return results


def settled(results: Results) -> Results:
    return {name: result.get("stated", result) for name, result in results.items()}


def wrong_either_way(results: Results) -> list[str]:
    return sorted({*wrong_or_crashed(results), *wrong_or_crashed(settled(results))})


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
        if use.function
        and not use.kind.startswith("older_")  # test_older_archives.py sees to those.
        and any(is_meant_for(use, release) for release in releases)
    ]
    unused = {
        f"{use.file}: {use.function}" for use in uses if use.function not in used | TESTED_BY_DROPIN
    }
    return [f"{name} was never reached" for name in sorted(unused)]


def unmatched(results: Results) -> list[str]:
    """The written cases that stand for fixed faults must not pass by being refused."""
    titles = ("fixes", "gradients", "faster", "low_precision", "gpu_only", "scalars", "kinks")
    groups = (*NO_ORIGINAL, *(f"written.{title}/" for title in titles))
    required = {name: each for name, each in settled(results).items() if name.startswith(groups)}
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
    """Cases from the runtime's own release whose bits the drop-in changes.

    It may refuse one whose meaning is unsettled, but not once the release is stated.
    """
    stock = runtime.stock().replay(own_cases, *options)
    ours = runtime.replay(own_cases, *options)
    unsettled = [name for name, result in ours.items() if is_unsettled(result)]
    stated = {"LIBTORCH_COMPAT_EXPORTER": runtime.release}
    ours.update(runtime.replay(own_cases, *options, names=unsettled, **stated))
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
    folder = reexported(cases, exporter, operators_of("changed", "older_meaning"))
    stated = with_valid_results(runtime.replay(folder, LIBTORCH_COMPAT_EXPORTER=exporter))
    if not any(result["verdict"] == "match" for result in stated.values()):
        return ["no case ran"]
    by_default = with_valid_results(runtime.replay(folder))
    by_default = {name: result for name, result in by_default.items() if KINKS not in name}
    return [
        *(f"stated to be from {exporter}: {line}" for line in wrong_or_crashed(stated)),
        *(f"from {exporter}: {line}" for line in wrong_or_crashed(by_default)),
    ]


def lost_without_optimizer(runtime: Runtime, cases: Path, results: Results) -> list[str]:
    """Matching cases that would not match where the drop-in runs them without the optimizer."""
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
    unsaved = runtime.replay(cases, names=failed, **STATED)
    return [
        f"{name}: {saved[name]['verdict']} once converted: {saved[name]['detail']}"
        for name in failed
        if unsaved[name]["verdict"] == "match"
    ]
