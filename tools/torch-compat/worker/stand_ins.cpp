#include <tools/torch-compat/worker/stand_ins.h>

#include <algorithm>
#include <regex>

namespace torch_compat {
namespace {

constexpr char kScript[] =
#include <tools/torch-compat/worker/stand_ins.inc>
    ;

// TorchScript cannot ask for its release, and refuses an unknown operator even
// in a branch that never runs. But it skips a branch that `isinstance` rules
// out. These two operators took only numbers at first, so that their result's
// type tells the release while the code is compiled.
std::string withConditions(const std::string& source) {
  const std::string since_1_8 = std::regex_replace(
      source,
      std::regex("SINCE_1_8"),
      "isinstance(torch.copysign(torch.ones([1]), torch.ones([1])), Tensor)");
  return std::regex_replace(
      since_1_8,
      std::regex("SINCE_1_9"),
      "isinstance(torch.frexp(torch.ones([1]))[0], Tensor)");
}

std::vector<StandIn> readStandIns() {
  const std::string script = withConditions(kScript);
  const std::regex header(
      R"re(@replaces\("([\w.]+)"(?:, until="([\d.]+)")?\)\ndef (\w+)\((.*)\) ->)re");
  std::vector<StandIn> all;
  for (std::sregex_iterator match(script.begin(), script.end(), header), end;
       match != end;
       ++match) {
    StandIn each = {
        "aten::" + match->str(1),
        0,
        torch::jit::compat::kFutureRelease,
        match->str(3),
        ""};
    const std::string parameters = match->str(4);
    each.inputs = std::count(parameters.begin(), parameters.end(), ':');
    if (match->length(2) > 0) {
      parseRelease(match->str(2), each.until);
    }
    const size_t start = script.find("def ", match->position());
    each.source =
        script.substr(start, script.find("\n\n", start) - start) + "\n";
    all.push_back(each);
  }
  return all;
}

} // namespace

const std::vector<StandIn>& allStandIns() {
  static const std::vector<StandIn> all = readStandIns();
  return all;
}

} // namespace torch_compat
