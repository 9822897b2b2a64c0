"""What generated programs are made of. Each line holds templates, with ` ; ` between them.

{a}, {b} and {c} are tensors, {d} is a dimension, {k} a number and {t} a dtype. A template need not
suit every tensor: the generator keeps only the statements that PyTorch accepts.
"""

from __future__ import annotations


def templates(text: str) -> list[str]:
    return [each for line in text.strip().splitlines() for each in line.split(" ; ")]


NUMBERS = ["0", "1", "1", "2", "-3", "0.0", "1.0", "0.5", "-1.5", "2.0"]
DIMENSIONS = ["0", "0", "1", "-1", "-1", "-2"]
DTYPES = [f"torch.{name}" for name in ("float32", "float32", "float64", "int64", "int32", "bool")]

ARITHMETIC = templates("""
{a} + {b} ; {a} - {b} ; {a} * {b} ; {a} / ({b}.abs() + 1) ; torch.add({a}, {b}, alpha=2)
{a} + {k} ; {a} - {k} ; {a} * {k} ; {a} / {k} ; {k} - {a} ; -{a} ; {a} ** 2 ; {a} % 3
{a} + {b} ; {a} * {b} ; {a} * {b}.size({d}) ; {a} + {b}.sum() ; {a} * {b}.max().item()
{a} > {k} ; {a} <= {b} ; {a} == {b} ; ({a} > 0) & ({b} < 1) ; ~({a} > 0)
torch.where({a} > 0, {b}, {c}) ; torch.where({a} > {b}, {c}, {k}) ; {a}.masked_fill({b} > 0, {k})
torch.div({a}, 2, rounding_mode='floor') ; torch.div({a}, 2, rounding_mode='trunc')
torch.maximum({a}, {b}) ; torch.min({a}, {b}) ; {a}.clamp(min={k}) ; {a}.clamp(-1, 1)
torch.clamp({a}, min={b}) ; torch.lerp({a}, {b}, {c}) ; torch.addcmul({a}, {b}, {c})
""")

FUNCTIONS = templates("""
{a}.relu() ; {a}.sigmoid() ; {a}.tanh() ; {a}.sin() ; {a}.abs() ; {a}.floor() ; {a}.sign()
{a}.exp() ; {a}.erf() ; ({a}.abs() + 1).log() ; ({a}.abs() + 1).rsqrt() ; {a}.square()
{a}.abs().pow({b}.tanh() + 2) ; torch.atan2({a}, {b}.abs() + 1) ; torch.nan_to_num({a})
F.gelu({a}.clamp(min=-2)) ; F.gelu({a}, approximate='tanh') ; F.silu({a}) ; F.mish({a})
F.softplus({a}) ; F.hardswish({a}) ; F.hardsigmoid({a}) ; F.hardtanh({a}) ; F.relu6({a})
F.leaky_relu({a}) ; F.threshold({a}, 0.0, 2.0)
F.dropout({a}, 0.5, False) ; F.dropout({a}, 0.5, {b}.numel() < 0)
{a}.softmax({d}) ; {a}.log_softmax({d}) ; {a}.softmax({d}, dtype=torch.float64)
F.layer_norm({a}, [4]) ; F.normalize({a}, dim={d}) ; F.pad({a}, [1, -1]) ; {a}.clone()
{a}.sum() ; {a}.sum({d}) ; {a}.sum({d}, keepdim=True) ; {a}.mean({d}, keepdim=True) ; {a}.mean()
{a}.max({d})[0] ; {a}.amax({d}, keepdim=True) ; {a}.cumsum({d}) ; {a}.nansum({d}) ; {a}.any({d})
{a}.var({d}, correction=0) ; {a}.std({d}) ; {a}.logsumexp({d}) ; {a}.count_nonzero({d})
torch.linalg.vector_norm({a}, dim={d}) ; {a}.argmax({d}) ; {a}.sort(dim={d}, stable=True)[0]
{a} @ {b}.mT ; {a}.t().mm({b}) ; torch.addmm({a}, {b}, {c}.t().mm({c})) ; F.linear({a}, {b})
torch.einsum('...i,...i->...', {a}, {b}) ; F.scaled_dot_product_attention({a}, {b}, {b})
torch.cat([{a}, {b}], {d}) ; torch.stack([{a}, {b}], {d}) ; torch.hstack([{a}, {b}])
{a}.flip({d}) ; {a}.roll(1, {d}) ; {a}.tile([1]) ; {a}.tril() ; {a}.diff(dim={d})
{a}[{b} > 0].sum() ; {a}[..., torch.tensor([3, 0, 0, 1])] ; {a}.nonzero().sum(0)
F.batch_norm({a}, None, None, training=True, eps=0.1) ; F.conv1d({a}, {b}[None, :, :1])
F.max_pool1d({a}, 3, 1, 1) ; F.adaptive_avg_pool1d({a}, 1) ; F.embedding(({a} > 0).long(), {b})
F.cross_entropy({a}, {b}.argmax(1)) ; F.interpolate({a}, scale_factor=2.0, mode='linear')
torch.zeros_like({a}) ; torch.full_like({a}, {k}) ; {a}.new_ones([4]) ; torch.ones(4, dtype={t})
torch.arange({a}.size({d})) ; torch.tensor([1.5, -2.0, 0.0, 3.0]) ; torch.full([4], {k})
""")

# These may give the tensor itself, or a view of it.
VIEWS = templates("""
{a} ; {a}.detach() ; {a}.contiguous() ; {a}.float() ; {a}.double() ; {a}.long() ; {a}.cpu()
{a}.to({t}) ; {a}.to({b}) ; {a}.to({b}.dtype) ; {a}.type_as({b}) ; {a}.to({b}.device, {t})
{a}.reshape(-1, 4) ; {a}.flatten() ; {a}.ravel() ; {a}.reshape_as({b}) ; {a}.expand_as({b})
{a}.unsqueeze({d}) ; {a}.squeeze({d}) ; {a}.squeeze([0]) ; {a}.unflatten(-1, [2, 2])
{a}.t() ; {a}.mT ; {a}.transpose(0, -1) ; {a}.movedim(0, -1) ; {a}.swapaxes(0, -1)
{a}[0] ; {a}[-1] ; {a}[:1] ; {a}[..., 1:3] ; {a}[..., ::2] ; {a}.narrow({d}, 0, 1) ; {a}.diagonal()
{a}.chunk(2, {d})[0] ; {a}.split(2, {d})[-1] ; {a}.split([1, 3], -1)[0] ; {a}.unbind({d})[0]
{a}.tensor_split(2, {d})[0] ; {a}.hsplit(2)[1] ; torch.broadcast_tensors({a}, {b})[0]
{a}.broadcast_to({b}.shape) ; torch.atleast_2d({a}) ; {a}.real ; {a}.conj() ; {a}.positive()
{a}.resolve_conj() ; {a}.unfold(-1, 2, 2) ; [{a}, {b}][1]
""")

# These ask about a tensor's type, which an optimizer may believe that it knows.
QUESTIONS = templates("""
{a} + {b}.dim() ; {a} * len({b}.shape) ; torch.ones(4, dtype={a}.dtype) ; {a}.sum({a}.dim() - 1)
{a} + int({b}.is_floating_point()) ; torch.zeros({a}.shape)
""")

PAIRS = templates("""
{a}.chunk(2, -1) ; {a}.split(2, -1) ; {a}.split([1, 3], -1) ; {a}.tensor_split(2, -1)
{a}[..., :2].unbind(-1) ; {a}.hsplit(2) ; torch.var_mean({a}, {d}) ; torch.aminmax({a}, dim={d})
""")

WRITES = templates("""
{a}.add_({k}) ; {a}.mul_({k}) ; {a}.add_({b}) ; {a}.mul_({b}) ; {a} += {b} ; {a} -= 1 ; {a} /= 2
{a}.relu_() ; {a}.neg_() ; {a}.zero_() ; {a}.fill_({k}) ; {a}.copy_({b}) ; {a}.clamp_(min=0)
{a}[0] = {k} ; {a}[..., 1] = {b}.sum() ; {a}[{b} > 0] = {k} ; {a}.masked_fill_({b} > 0, {k})
{a}.tanh_() ; F.silu({a}, inplace=True) ; {a}.div_(2, rounding_mode='floor') ; {a}.clip_(-1, 1)
torch.add({b}, 1, out={a}) ; {a}.unsqueeze_(0) ; {a}.transpose_(0, -1)
""")

CONDITIONS = templates("""
{a}.size(0) > 2 ; {a}.dim() == 2 ; {a}.dtype == {t} ; {a}.is_floating_point() ; {a}.numel() % 8 == 0
bool({a}.sum() > 0.1) ; bool(({a} > 1).any())
""")

TRIP_COUNTS = ["2", "3", "{a}.dim()", "{a}.size(0) % 3"]
