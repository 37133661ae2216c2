// What the tracer asks of the compiler: the type of each line that it writes, and arithmetic on extents. So
// Python has no shape rule of its own.
#include <deque>

#include "parser/calls.h"
#include "python/binding/binding.h"
#include "text/strings.h"
#include "uir/error.h"
#include "verifier/rejected.h"
#include "verifier/types/typer.h"

namespace uir::python {
namespace {

// A program that grows a line at a time, and may call std.
class Draft {
 public:
  Draft() { analysis_.program.expansions = expansions_; }

  // After a line that is rejected, later ones can be added as if it were not there.
  void add(std::string text) {
    diagnostics_ = {};
    const std::string& kept = lines_.emplace_back(std::move(text));
    Module module{.file = nullptr, .syntax = read_syntax(kept, diagnostics_, lines_.size())};
    for (const SyntaxLine& line : module.syntax.lines) module.statements.push_back(&line);
    for (const Module& part : standard_modules()) module.used.push_back(&part);
    expand_calls(module, resolver_, *expansions_, diagnostics_);
    while (analysis_.program.size() < resolver_.so_far().size()) {
      const Id id = analysis_.program.add(resolver_.so_far()[analysis_.facts.add({})]);
      if (analysis_[id].op != Op::Literal) Typer(analysis_, diagnostics_, id).run();
    }
    diagnostics_.trace_calls(analysis_.program, 0);
    if (diagnostics_.error_count() > 0)
      throw Rejected{{"", join({lines_.begin(), lines_.end()}, "\n")}, diagnostics_.all()};
  }

  // The dtype, the extents, and the least and most of an integer.
  nb::tuple type_of(const std::string& name) {
    const Id id = resolver_.look_up({SyntaxTerm::Kind::Name, {}, resolver_.kept(name)});
    if (id == Id::None) throw fault("the draft has no {}", name);
    nb::list extents;
    for (const Formula& extent : analysis_.extents(id)) extents.append(python_extent(extent));
    const auto clamped = [](Wide end) {
      return static_cast<int64_t>(std::clamp<Wide>(end, INT64_MIN, INT64_MAX));
    };
    const Interval interval = analysis_.interval(id);
    return nb::make_tuple(name_of(analysis_.dtype(id)), extents, clamped(interval.lo), clamped(interval.hi));
  }

  Formula last_size() const { return Formula(analysis_.free_sizes.back()); }

 private:
  std::deque<std::string> lines_;  // the resolver's names point into them
  Diagnostics diagnostics_;
  Resolver resolver_{{}, diagnostics_};
  std::shared_ptr<std::vector<Expansion>> expansions_ = std::make_shared<std::vector<Expansion>>();
  Analysis analysis_;
};

// Python's integers have no limit, so none of a formula's may wrap on its way there.
nb::object python_integer(Wide number) {
  return (nb::int_(static_cast<int64_t>(number >> 64)) << nb::int_(64)) +
         nb::int_(static_cast<uint64_t>(number));
}

// Each term is a scale and its factors. A factor is a size's name, or an op with two extents.
nb::tuple parts_of(const Formula& formula) {
  nb::list terms;
  for (const auto& [product, scale] : formula.terms) {
    nb::list factors;
    for (const Factor& factor : product) {
      factors.append(factor->size ? nb::cast(factor->size->name)
                                  : nb::make_tuple(name_of(factor->op), python_extent(factor->a),
                                                   python_extent(factor->b)));
    }
    terms.append(nb::make_tuple(python_integer(scale), factors));
  }
  return nb::make_tuple(python_integer(formula.constant), terms);
}

using Ranges = std::map<std::string, std::pair<int64_t, int64_t>>;

SizeLimits limits_for(const Formula& formula, const Ranges& ranges) {
  SizeLimits limits;
  formula.for_each_size([&](const FreeSize& size) {
    if (const auto found = ranges.find(size.name); found != ranges.end())
      limits[size.id] = {found->second.first, found->second.second};
  });
  return limits;
}

}  // namespace

nb::object python_extent(const Formula& formula) {
  return formula.is_constant() ? python_integer(formula.constant) : nb::cast(formula);
}

void bind_drafts(nb::module_& module) {
  nb::class_<Formula>(module, "Formula")
      .def(nb::init_implicit<int64_t>())
      .def("__str__",
           [](const Formula& a) { return a.text([](const FreeSize& size) { return size.name; }, ""); })
      .def("parts", parts_of)
      .def("value", [](const Formula& a,
                       const Ranges& points) { return python_integer(a.range(limits_for(a, points)).lo); })
      .def("is_never_negative",
           [](const Formula& a, const Ranges& ranges) { return at_most(0, a, limits_for(a, ranges)); })
      .def("sizes", [](const Formula& a) {
        nb::set names;
        a.for_each_size([&](const FreeSize& size) { names.add(size.name); });
        return names;
      });
  module.def("add", [](const Formula& a, const Formula& b) { return python_extent(a + b); });
  module.def("sub", [](const Formula& a, const Formula& b) { return python_extent(a - b); });
  module.def("mul", [](const Formula& a, const Formula& b) { return python_extent(a * b); });
  module.def("div", [](const Formula& a, const Formula& b) { return python_extent(a / b); });
  nb::class_<Draft>(module, "Draft")
      .def(nb::init())
      .def("add", &Draft::add)
      .def("type_of", &Draft::type_of)
      .def("last_size", &Draft::last_size);
}

}  // namespace uir::python
