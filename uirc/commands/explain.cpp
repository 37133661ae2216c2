#include "inspect/sheet.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uirc/element_flag.h"
#include "uirc/session.h"

namespace uir {
namespace {

std::string params_text(const Analysis& analysis) {
  std::vector<std::string> types;
  types.reserve(analysis.params.size());
  for (Id param : analysis.params) types.push_back(type_text(analysis.dtype(param), analysis.shape(param)));
  return join(types, ", ");
}

class Explain : public Command {
 public:
  About about() const override {
    return {"explain", "Print a review sheet: values, loops, strides, memory and contributors",
            "uirc explain mean.uir --element 'out[1, 2]' --same-as two_pass.uir"};
  }

  void declare(Options& options) override {
    flags_.declare_program(options);
    options.texts("--element", "NAME[I, ...]", elements_,
                  "List the input elements that an output element is made from");
    options.text("--same-as", "FILE", other_,
                 "Check that another program has the same contributors for every output");
    options.flag("--json", json_, "Print JSON");
    flags_.declare_inputs(options);
    flags_.declare_language(options);
    flags_.declare_passes(options);
  }

  Exit run() override {
    Session session(flags_);
    const Analysis& analysis = session.analysis();
    const std::optional<LoadedSchedule> schedule = session.schedule();
    Sheet sheet{analysis, value_facts(analysis), loop_facts(analysis, session.tree(schedule))};
    if (schedule) sheet.estimates = schedule->schedule.estimates;
    std::ranges::stable_sort(sheet.estimates, std::greater(), &Estimate::cycles);
    if (!elements_.empty() || !other_.empty()) {
      const std::vector<Tensor> slots = session.slots(0);
      const Analysis loops = session.here(session.loops(std::nullopt));
      for (const std::string& text : elements_) {
        const Element element = element_named(analysis, text);
        sheet.elements.emplace_back(element, contributors_of(loops, slots, element));
      }
      if (!other_.empty()) sheet.comparison = compare(loops, slots);
    }
    print(json_ ? sheet_json(sheet) : sheet_text(sheet));
    return sheet.comparison && sheet.comparison->differing ? Exit::Failed : Exit::Success;
  }

 private:
  Comparison compare(const Analysis& loops, const std::vector<Tensor>& slots) const {
    ProgramFlags flags = flags_;
    flags.file = other_;
    const Analysis other = Session(flags).loops(std::nullopt);
    if (params_text(other) != params_text(loops))
      throw input_error("the two programs have different params: {} here, and {} in {}", params_text(loops),
                        params_text(other), other_);
    Comparison comparison{other_, first_with_other_contributors(loops, other, slots)};
    if (comparison.differing) {
      comparison.here = contributors_of(loops, slots, *comparison.differing);
      comparison.there = contributors_of(other, slots, *comparison.differing);
    }
    return comparison;
  }

  ProgramFlags flags_;
  std::vector<std::string> elements_;
  std::string other_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> explain_command() { return std::make_unique<Explain>(); }

}  // namespace uir
