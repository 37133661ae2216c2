#include "course/judges/stored_cases.h"

#include <cstring>
#include <utility>

#include "formats/base64.h"
#include "formats/json_reader.h"
#include "parser/parser.h"
#include "system/io.h"
#include "uir/error.h"
#include "verifier/verify.h"

namespace uir {
namespace {

constexpr size_t kMostCasesBytes = size_t{256} << 20;
constexpr size_t kDeepestCases = 10;

// A program with the same sizes and params, which stores to the same ones.
std::string outline_of(const Analysis& analysis) {
  std::string text;
  for (const Id id : analysis.program.ids()) {
    if (is_size(analysis[id].op) && analysis[id].depth_of_name() == 0)
      text +=
          fmt::format("{} = size {}\n", analysis.program.spelling(id), number_text(analysis.interval(id).lo));
  }
  const std::vector<bool> stored = analysis.stored_slots();
  for (size_t slot = 0; slot < stored.size(); slot++) {
    const Id param = analysis.params[slot];
    const std::string name = analysis.program.spelling(param);
    const DType dtype = analysis.dtype(param);
    text += fmt::format("{} = param slot={} dtype={} shape={}\n", name, slot, name_of(dtype),
                        list_text(analysis.shape(param)));
    if (stored[slot]) text += fmt::format("{0}__stored = store {0} {1}\n", name, value_text(dtype, 0));
  }
  return text;
}

Json packed_slots(const Case& slots) {
  Json list = Json::array();
  for (const Tensor& tensor : slots)
    list.push_back(to_base64({static_cast<const char*>(tensor.data()), tensor.bytes()}));
  return list;
}

Case unpacked_slots(const Json& list, const Analysis& analysis, std::optional<DType> dtype = {}) {
  Case slots;
  for (const Id param : analysis.params) {
    const std::string bytes = from_base64(list.at(slots.size()).get<std::string>());
    const DType own = dtype.value_or(analysis.dtype(param));
    if (std::ssize(bytes) != element_count(analysis.shape(param)) * bytes_of(own))
      throw input_error("a case does not fit its params");
    Tensor& tensor = slots.emplace_back(own, analysis.shape(param));
    std::memcpy(tensor.data(), bytes.data(), bytes.size());
  }
  return slots;
}

// The judges rely on this, which always holds of a reference that was run.
bool is_same_program_resized(const SizedReference& sized, const SizedReference& first) {
  const Analysis& analysis = sized.analysis;
  const auto is_one_size = [](const auto& size, const auto& other) {
    return size.first == other.first && std::in_range<int32_t>(size.second);
  };
  const auto is_one_param = [&](Id param, Id other) {
    return !analysis.is_sparse(param) && analysis.dtype(param) == first.analysis.dtype(other);
  };
  return analysis.free_sizes.empty() && std::ranges::equal(sized.sizes, first.sizes, is_one_size) &&
         std::ranges::equal(analysis.params, first.analysis.params, is_one_param);
}

void take_stored(const Json& stored, Reference& reference) {
  for (const Json& sized : stored.at("sized")) {
    Diagnostics diagnostics;
    Analysis outline =
        analyse(parse(sized.at("outline").get<std::string>(), diagnostics), diagnostics, Warnings::Skip);
    if (diagnostics.error_count() > 0) throw input_error("its params cannot be read");
    reference.sized.push_back(
        {sized.at("sizes").get<SizeValues>(), std::move(outline), sized.at("max_steps").get<uint64_t>()});
    if (!is_same_program_resized(reference.sized.back(), reference.sized[0]))
      throw input_error("its sizes and params are not those of one program");
  }
  const auto read_share = [&](const Json& list) {
    CaseShare share;
    for (const Json& test : list) {
      const auto at = test.at("sized").get<size_t>();
      if (at >= reference.sized.size()) throw input_error("a case has no sizes");
      const Analysis& outline = reference.sized[at].analysis;
      share.push_back(
          {at, unpacked_slots(test.at("before"), outline), unpacked_slots(test.at("wanted"), outline),
           test.at("slack").empty() ? Case() : unpacked_slots(test.at("slack"), outline, DType::F64),
           test.at("edge").get<bool>()});
    }
    return share;
  };
  for (const Json& group : stored.at("groups"))
    std::ranges::transform(group, std::back_inserter(reference.groups.emplace_back()), read_share);
  reference.budget_cases = read_share(stored.at("budget"));
  if (reference.sized.empty() || !std::ranges::equal(reference.groups, reference.exercise.groups, {},
                                                     std::ranges::ssize, &CaseGroup::cases))
    throw input_error("its groups are not the manifest's");
}

}  // namespace

std::string stored_cases(const Reference& reference) {
  std::vector<size_t> shown = {0};  // places in reference.sized
  const auto share_json = [&](const CaseShare& share) {
    Json list = Json::array();
    for (const TestCase& test : share) {
      if (std::ranges::count(shown, test.sized) == 0) shown.push_back(test.sized);
      list.push_back({{"sized", std::ranges::find(shown, test.sized) - shown.begin()},
                      {"edge", test.is_edge},
                      {"before", packed_slots(test.before)},
                      {"wanted", packed_slots(test.wanted)},
                      {"slack", packed_slots(test.slack)}});
    }
    return list;
  };
  Json stored = {{"uirc_cases", kCasesVersion},
                 {"sized", Json::array()},
                 {"groups", Json::array()},
                 {"budget", share_json(reference.budget_cases)}};
  for (size_t number = 0; number < reference.groups.size(); number++) {
    if (reference.exercise.groups[number].hidden) continue;
    Json group = Json::array();
    for (const CaseShare& share : reference.groups[number]) group.push_back(share_json(share));
    stored["groups"].push_back(std::move(group));
  }
  for (const size_t at : shown) {
    const SizedReference& sized = reference.sized[at];
    stored["sized"].push_back(
        {{"sizes", sized.sizes}, {"outline", outline_of(sized.analysis)}, {"max_steps", sized.max_steps}});
  }
  return stored.dump() + "\n";
}

void read_stored_cases(Reference& reference) {
  const std::string path = reference.exercise.folder / kCasesFile;
  const std::string text = read_file(path, kMostCasesBytes);
  const auto damaged = [&](std::string_view why) {
    return input_error("{} is damaged, so fetch the handout again: {}", path, why);
  };
  Json stored;
  try {
    stored = read_json(text, kDeepestCases).value_or(Json());
    if (stored.at("uirc_cases") == kCasesVersion) return take_stored(whole_numbers(stored), reference);
  } catch (const Json::exception&) {
    throw damaged("it is cut short, or lacks a part");
  } catch (const Error& error) {
    throw damaged(error.what());
  }
  throw input_error("{} has version {}, and this uirc reads version {}", path, stored["uirc_cases"].dump(),
                    kCasesVersion);
}

}  // namespace uir
