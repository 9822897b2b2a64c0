"""The OpInfo entries that have no single right answer, each with the reason."""

from __future__ import annotations

REASONS = {
    "The result is random.": """
        bernoulli cauchy exponential geometric log_normal multinomial normal normal.in_place
        normal.number_mean rand_like randint randint_like randn randn_like uniform
        nn.functional.alpha_dropout nn.functional.dropout nn.functional.dropout2d
        nn.functional.dropout3d nn.functional.feature_alpha_dropout.with_train
        nn.functional.fractional_max_pool2d nn.functional.fractional_max_pool3d
        nn.functional.rrelu pca_lowrank svd_lowrank
    """,
    "The result is uninitialised memory.": """
        empty empty_like empty_permuted empty_strided new_empty new_empty_strided
    """,
    "Eigenvectors, singular vectors and the order of complex eigenvalues are not unique.": """
        linalg.eig linalg.eigh linalg.eigvals linalg.svd svd
    """,
}

LEFT_OUT = {name: reason for reason, names in REASONS.items() for name in names.split()}

# These have gradient cases all the same, which look at the vectors' absolute values.
UNIQUE_BUT_FOR_SIGNS = {"linalg.eigh", "linalg.svd", "svd"}

# Its samples are not Hermitian, and the formula of its gradient relies on that.
UNFIT_FOR_GRADIENTS = {"linalg.pinv.hermitian"}

# All zeros are one great tie for these, and PyTorch leaves open which element gets the gradient.
TIED_AT_ZEROS = {
    *("kthvalue", "median", "nanmedian", "masked.median", "mode", "quantile", "nanquantile"),
    *("msort", "sort", "topk", "_segment_reduce.lengths", "_segment_reduce.offsets"),
    *("linalg.eigh", "linalg.eigvalsh", "linalg.svd", "linalg.svdvals", "svd", "norm.nuc"),
}

# Zeros bring these to a kink on which PyTorch 2.10 and 2.14 disagree, or to a failed factorisation,
# whose result is unspecified.
OPEN_AT_ZEROS = {
    *("clamp", "clamp_max", "clamp_min", "fmax", "fmin"),
    *("linalg.cholesky_ex", "linalg.inv_ex", "linalg.solve_ex"),
    *("linalg.lu", "linalg.lu_factor_ex", "linalg.lu_solve", "lu"),
}

# The gradient is the exponential of a difference, so at 10,000 it keeps three digits in float32.
COARSE_GRADIENTS = ("logcumsumexp/float32/",)

# The exporter's kernel takes its inputs for contiguous, and gives garbage otherwise.
NEEDS_CONTIGUOUS = {"torch.ops.aten._scaled_dot_product_flash_attention_for_cpu"}

# In half or bfloat16 the call names the dtype, so the same call in float64 is no more exact.
NO_EXACT_RESULT = {"logspace", "logspace.tensor_overload"}
