#include <tools/torch-compat/worker/stand_ins.h>

#include <tools/torch-compat/system/text.h>

#include <algorithm>

namespace torch_compat {
namespace {

using torch::jit::compat::kFutureRelease;
using torch::jit::compat::Release;

// TorchScript cannot ask for its release, and refuses an unknown operator even
// in a branch that never runs. But it skips a branch that `isinstance` rules
// out. These two operators took only numbers at first, so that their result's
// type tells the release while the code is compiled.
constexpr char kSince18[] =
    "isinstance(torch.copysign(torch.ones([1]), torch.ones([1])), Tensor)";
constexpr char kSince19[] =
    "isinstance(torch.frexp(torch.ones([1]))[0], Tensor)";

struct Results {
  const char* type;
  const char* names;
};

constexpr Results kTensor = {"Tensor", "result"};
constexpr Results kPair = {"Tuple[Tensor, Tensor]", "first, second"};
constexpr Results kTriple = {
    "Tuple[Tensor, Tensor, Tensor]",
    "first, second, third"};

struct Form {
  const char* op; // Without "aten::".
  const char* parameters;
  Results results;
  // From when `later` is used in place of the operator. Null for always.
  const char* since;
  const char* later; // Statements that assign the results.
  Release until;
};

const Form kForms[] = {
    {"fft",
     "self: Tensor, signal_ndim: int, normalized: bool",
     kTensor,
     kSince18,
     R"(
signal = torch.complex(self.select(-1, 0), self.select(-1, 1))
dims = [d for d in range(-signal_ndim, 0)]
result = torch.view_as_real(torch.fft_fftn(signal, None, dims, "ortho" if normalized else "backward")))",
     kFutureRelease},
    {"ifft",
     "self: Tensor, signal_ndim: int, normalized: bool",
     kTensor,
     kSince18,
     R"(
spectrum = torch.complex(self.select(-1, 0), self.select(-1, 1))
dims = [d for d in range(-signal_ndim, 0)]
result = torch.view_as_real(torch.fft_ifftn(spectrum, None, dims, "ortho" if normalized else "backward")))",
     kFutureRelease},
    {"rfft",
     "self: Tensor, signal_ndim: int, normalized: bool, onesided: bool",
     kTensor,
     kSince18,
     R"(
dims = [d for d in range(-signal_ndim, 0)]
norm = "ortho" if normalized else "backward"
spectrum = torch.fft_rfftn(self, None, dims, norm) if onesided else torch.fft_fftn(self, None, dims, norm)
result = torch.view_as_real(spectrum))",
     kFutureRelease},
    {"irfft",
     "self: Tensor, signal_ndim: int, normalized: bool, onesided: bool, "
     "signal_sizes: List[int]",
     kTensor,
     kSince18,
     R"(
spectrum = torch.complex(self.select(-1, 0), self.select(-1, 1))
dims = [d for d in range(-signal_ndim, 0)]
sizes = [spectrum.size(d) for d in dims]
if len(signal_sizes) > 0:
  sizes = signal_sizes
elif onesided:
  sizes[-1] = 2 * sizes[-1] - 1
result = torch.fft_irfftn(spectrum, sizes, dims, "ortho" if normalized else "backward"))",
     kFutureRelease},

    // From 2.0 on, stft has to be told what to give, and istft takes no pairs.
    {"stft",
     "self: Tensor, n_fft: int, hop_length: Optional[int], win_length: "
     "Optional[int], window: Optional[Tensor], normalized: bool, onesided: "
     "bool",
     kTensor,
     kSince18,
     R"(
result = torch.view_as_real(torch.stft(self, n_fft, hop_length, win_length, window, normalized, onesided, True)))",
     kFutureRelease},
    {"stft",
     "self: Tensor, n_fft: int, hop_length: Optional[int], win_length: "
     "Optional[int], window: Optional[Tensor], normalized: bool, onesided: "
     "Optional[bool], return_complex: Optional[bool]",
     kTensor,
     nullptr,
     R"(
wanted = self.is_complex() or (window is not None and window.is_complex())
if return_complex is not None:
  wanted = return_complex
result = torch.stft(self, n_fft, hop_length, win_length, window, normalized, onesided, wanted))",
     {2, 0}},
    {"stft.center",
     "self: Tensor, n_fft: int, hop_length: Optional[int], win_length: "
     "Optional[int], window: Optional[Tensor], center: bool, pad_mode: str, "
     "normalized: bool, onesided: Optional[bool], return_complex: "
     "Optional[bool]",
     kTensor,
     nullptr,
     R"(
wanted = self.is_complex() or (window is not None and window.is_complex())
if return_complex is not None:
  wanted = return_complex
result = torch.stft(self, n_fft, hop_length, win_length, window, center, pad_mode, normalized, onesided, wanted))",
     {2, 0}},
    {"istft",
     "self: Tensor, n_fft: int, hop_length: Optional[int], win_length: "
     "Optional[int], window: Optional[Tensor], center: bool, normalized: bool, "
     "onesided: bool, length: Optional[int]",
     kTensor,
     kSince19,
     R"(
spectrum = torch.complex(self.select(-1, 0), self.select(-1, 1))
result = torch.istft(spectrum, n_fft, hop_length, win_length, window, center, normalized, onesided, length))",
     kFutureRelease},
    {"istft",
     "self: Tensor, n_fft: int, hop_length: Optional[int], win_length: "
     "Optional[int], window: Optional[Tensor], center: bool, normalized: bool, "
     "onesided: Optional[bool], length: Optional[int], return_complex: bool",
     kTensor,
     kSince19,
     R"(
spectrum = self if self.is_complex() else torch.complex(self.select(-1, 0), self.select(-1, 1))
result = torch.istft(spectrum, n_fft, hop_length, win_length, window, center, normalized, onesided, length, return_complex))",
     {2, 0}},

    {"cholesky",
     "self: Tensor, upper: bool",
     kTensor,
     kSince19,
     R"(
lower = torch.linalg_cholesky(self.transpose(-2, -1) if upper else self)
result = lower.transpose(-2, -1) if upper else lower)",
     kFutureRelease},
    {"qr",
     "self: Tensor, some: bool",
     kPair,
     kSince19,
     R"(
first, second = torch.linalg_qr(self, "reduced" if some else "complete"))",
     kFutureRelease},
    // linalg_solve would take a `self` with fewer dimensions for vectors.
    {"solve",
     "self: Tensor, A: Tensor",
     kPair,
     kSince19,
     R"(
first = torch.linalg_solve(A, self.reshape([1] * max(A.dim() - self.dim(), 0) + self.size()))
second = torch._lu_with_info(A.detach(), True, False)[0].expand(first.size()[:-2] + A.size()[-2:]))",
     kFutureRelease},
    {"symeig",
     "self: Tensor, eigenvectors: bool, upper: bool",
     kPair,
     kSince19,
     R"(
first, vectors = torch.linalg_eigh(self, "U" if upper else "L")
second = vectors if eigenvectors else self.new_zeros([0]))",
     kFutureRelease},
    // Of a real matrix, two columns hold the parts of two conjugate vectors.
    {"eig",
     "self: Tensor, eigenvectors: bool",
     kPair,
     kSince19,
     R"(
first, second = torch.linalg_eig(self)
if not self.is_complex():
  second = torch.where(torch.imag(first) < 0, torch.neg(torch.imag(second)), torch.real(second))
  first = torch.view_as_real(first)
if not eigenvectors:
  second = self.new_zeros([0]))",
     kFutureRelease},
    // Below the solution stand the residuals, in the basis of A's reflections.
    {"lstsq",
     "self: Tensor, A: Tensor",
     kPair,
     kSince19,
     R"(
wanted = self.unsqueeze(-1) if self.dim() == 1 else self
first = torch.matmul(torch.pinverse(A), wanted)
if A.size(0) < A.size(1):
  second = torch.geqrf(A.t())[0].t()
else:
  second, tau = torch.geqrf(A)
  first = torch.cat([first, torch.ormqr(second, tau, wanted, True, True)[A.size(1):]]))",
     kFutureRelease},
    {"matrix_rank",
     "self: Tensor, symmetric: bool",
     kTensor,
     kSince19,
     R"(
result = torch.linalg_matrix_rank(self, hermitian=symmetric))",
     kFutureRelease},
    {"matrix_rank.tol",
     "self: Tensor, tol: float, symmetric: bool",
     kTensor,
     kSince19,
     R"(
result = torch.linalg_matrix_rank(self, tol, symmetric))",
     kFutureRelease},

    // These lost an argument, or an overload.
    {"linalg_matrix_rank",
     "self: Tensor, tol: Optional[float], hermitian: bool",
     kTensor,
     nullptr,
     R"(
if tol is None:
  result = torch.linalg_matrix_rank(self, hermitian=hermitian)
else:
  result = torch.linalg_matrix_rank(self, tol, hermitian))",
     {1, 11}},
    {"linalg_svd",
     "self: Tensor, full_matrices: bool, compute_uv: bool",
     kTriple,
     nullptr,
     R"(
first, second, third = torch.linalg_svd(self, full_matrices)
if not compute_uv:
  first, third = self.new_zeros([0]), self.new_zeros([0]))",
     {1, 9}},
    {"frobenius_norm",
     "self: Tensor",
     kTensor,
     nullptr,
     "result = torch.norm(self, 2)",
     {2, 0}},
    {"unflatten.int",
     "self: Tensor, dim: int, sizes: List[int], names: Optional[List[str]]",
     kTensor,
     nullptr,
     R"(
place = dim % self.dim()
result = self.view(self.size()[:place] + sizes + self.size()[place + 1:]))",
     {1, 13}},

    // Until 1.13 it rounded towards zero. Unlike `div`, `divide` means the same
    // in every version of the format.
    {"floor_divide",
     "self: Tensor, other: Tensor",
     kTensor,
     kSince19,
     R"(
result = torch.divide(self, other, rounding_mode="trunc"))",
     {1, 13}},
    {"floor_divide.Scalar",
     "self: Tensor, other: number",
     kTensor,
     kSince19,
     R"(
result = torch.divide(self, other, rounding_mode="trunc"))",
     {1, 13}},
    {"floor_divide_.Tensor",
     "self: Tensor, other: Tensor",
     kTensor,
     kSince19,
     R"(
result = torch.divide_(self, other, rounding_mode="trunc"))",
     {1, 13}},
    {"floor_divide_.Scalar",
     "self: Tensor, other: number",
     kTensor,
     kSince19,
     R"(
result = torch.divide_(self, other, rounding_mode="trunc"))",
     {1, 13}},

    // It demanded zero points in int64, and from 1.10 on refuses them.
    {"fake_quantize_per_channel_affine",
     "self: Tensor, scale: Tensor, zero_point: Tensor, axis: int, quant_min: "
     "int, quant_max: int",
     kTensor,
     kSince19,
     R"(
shape = [1] * self.dim()
shape[axis] = -1
step, zero = scale.detach().reshape(shape), zero_point.reshape(shape)
level = torch.round(self.detach() * torch.reciprocal(step)) + zero
inside = self.masked_fill(torch.logical_not((level >= quant_min) & (level <= quant_max)), 0)
result = ((level.clamp(quant_min, quant_max) - zero) * step).to(self.dtype) + (inside - inside.detach()))",
     {1, 10}},
};

StandIn standInOf(const Form& form) {
  const std::string op = split(form.op, '.')[0];
  std::vector<std::string> names;
  for (const std::string& parameter : split(form.parameters, ',')) {
    names.push_back(trim(split(parameter, ':')[0]));
  }
  const std::string results = form.results.names;
  std::string body = trim(form.later);
  if (form.since != nullptr) {
    body = "if " + std::string(form.since) + ":\n" + indent(body) +
        "\nelse:\n  " + results + " = torch." + op + "(" + join(names, ", ") +
        ")";
  }
  // Converted archives hold this name, and may be converted again.
  std::string name = form.op + ("_" + std::to_string(names.size()));
  std::replace(name.begin(), name.end(), '.', '_');
  return {
      std::string("aten::") + form.op,
      names.size(),
      form.until,
      name,
      "def " + name + "(" + form.parameters + ") -> " + form.results.type +
          ":\n" + indent(body + "\nreturn " + results) + "\n"};
}

} // namespace

const std::vector<StandIn>& allStandIns() {
  static const std::vector<StandIn> all = [] {
    std::vector<StandIn> stand_ins;
    for (const Form& form : kForms) {
      stand_ins.push_back(standInOf(form));
    }
    return stand_ins;
  }();
  return all;
}

} // namespace torch_compat
