// Verified programs, and the one `compile` over them. None of this holds the GIL while it works.
#include <dlfcn.h>

#include "api/bridge.h"
#include "formats/json.h"
#include "parser/parser.h"
#include "passes/auto/auto_schedule.h"
#include "passes/gradient/gradient.h"
#include "python/binding/binding.h"
#include "runtime/library.h"
#include "runtime/settings.h"
#include "system/io.h"
#include "text/unicode.h"
#include "uir/printer.h"
#include "verifier/rejected.h"
#include "verifier/verify.h"

namespace uir::python {
namespace {

struct Options {
  std::string backend;
  bool optimize;
  std::optional<std::string> schedule;
  bool relaxed_math;
  std::string cpu;
  std::string arch;
  std::set<std::string> frozen = {};

  PassOptions for_passes() const {
    PassOptions passes =
        pass_options({.backend = backend_named(backend).for_gpu ? v1::Backend::Cuda : v1::Backend::C,
                      .relaxed_math = relaxed_math,
                      .cpu = cpu,
                      .arch = arch});
    passes.frozen = frozen;
    return passes;
  }
};

struct Param {
  std::string name;
  std::string_view dtype;
  std::vector<std::optional<std::string>> sizes;  // for each axis, the size that is its extent
  bool stored;
  bool sparse;
};

Verified verified(const std::string& text, const std::string& name, const Sizes& sizes) {
  const Source source{name, decode_text(text)};
  Diagnostics diagnostics;
  Program program = parse(source, diagnostics, read_used);
  for (const auto& [size, value] : diagnostics.error_count() == 0 ? sizes : Sizes())
    resize(program, size_named(program, {"the size", size, std::to_string(value)}), value);
  Analysis analysis = analyse(std::move(program), diagnostics);
  if (diagnostics.error_count() > 0) throw Rejected{source, diagnostics.all()};
  return {source, std::move(analysis), diagnostics.all()};
}

std::vector<Param> params_of(const Verified& program) {
  const Analysis& analysis = program.analysis;
  const std::vector<bool> stored = analysis.stored_slots();
  std::vector<Param> params;
  params.reserve(stored.size());
  for (const Id id : analysis.params) {
    Param param{
        analysis[id].name, name_of(analysis.dtype(id)), {}, stored[params.size()], analysis.is_sparse(id)};
    for (const Operand& extent : analysis[id].find(Attr::Shape)->items) {
      const Statement& statement = analysis[extent.id];
      param.sizes.push_back(is_size(statement.op) ? std::optional(statement.name) : std::nullopt);
    }
    params.push_back(std::move(param));
  }
  return params;
}

// Each with its default, and whether it is free.
std::map<std::string, std::pair<int64_t, bool>> sizes_of(const Verified& program) {
  const Analysis& analysis = program.analysis;
  std::map<std::string, std::pair<int64_t, bool>> sizes;
  for (const Id id : analysis.program.ids()) {
    if (analysis[id].op == Op::Size) sizes[analysis[id].name] = {analysis.interval(id).lo, false};
  }
  for (const FreeSize& size : analysis.free_sizes) sizes[size.name] = {size.typical, true};
  return sizes;
}

std::vector<Shape> shapes_at(const Verified& program, const Sizes& sizes) {
  const Analysis& analysis = program.analysis;
  SizeChoice choice;
  for (const FreeSize& size : analysis.free_sizes) {
    choice.push_back(sizes.contains(size.name) ? sizes.at(size.name) : size.typical);
    check_size_value(analysis.program, size.id, choice.back());
  }
  std::vector<Shape> shapes;
  for (const ArrayLayout& layout : layouts_for(analysis, dense_numbers(analysis, choice)))
    shapes.push_back(layout.shape);
  return shapes;
}

// Gives what `compile` makes of the schedule that the options ask for, which may be null.
auto under_schedule(const Verified& program, const Options& options, const auto& compile) {
  const Source source{"<schedule>", decode_text(options.schedule.value_or(""))};
  std::optional<Schedule> schedule;
  Diagnostics diagnostics;
  if (options.schedule) {
    schedule = parse_schedule(source.text, diagnostics);
    if (diagnostics.error_count() > 0) throw Rejected{source, diagnostics.all()};
  } else if (options.optimize && options.backend != "oracle") {
    schedule = automatic_schedule(program.analysis, options.for_passes());
  }
  try {
    return compile(schedule ? &*schedule : nullptr);
  } catch (const ScheduleError& error) {
    throw Rejected{source, {error.diagnostic}};
  }
}

Analysis loops_of(const Verified& program, const Options& options, const Remark& remark = {}) {
  if (options.backend == "oracle" && !options.schedule && !options.relaxed_math) return program.analysis;
  return under_schedule(program, options, [&](const Schedule* schedule) {
    return compile(program.analysis, schedule, options.for_passes(), remark).analysis;
  });
}

Json c_for(const Verified& program, const Options& options) {
  Json made = {{"notes", Json::array()}, {"once", ""}, {"panels", Json::array()}};
  const Remark remark = [&](const std::string& note) { made["notes"].push_back(note); };
  made["source"] = under_schedule(program, options, [&](const Schedule* schedule) {
    if (!schedule || options.frozen.empty())
      return emit_c(compile(program.analysis, schedule, options.for_passes(), remark).analysis);
    const auto [once, each_call] = compile_in_two(program.analysis, *schedule, options.for_passes(), remark);
    for (const Id panel : std::span(once.params).subspan(program.analysis.params.size()))
      made["panels"].push_back(element_count(once.shape(panel)) * bytes_of(once.dtype(panel)));
    made["once"] = emit_c(once);
    return emit_c(each_call);
  });
  return made;
}

// For a large program the passes take as long as the C compiler, so what they gave is cached too. A new build
// of this module starts afresh.
Json c_through_cache(const Verified& program, const Options& options) {
  Dl_info module{};
  dladdr(reinterpret_cast<void*>(&c_through_cache), &module);
  const Json choices = {options.optimize, options.relaxed_math, options.schedule.has_value(), options.frozen};
  const std::string key =
      circumstances({module.dli_fname, options.cpu, json_text(choices), options.schedule.value_or("")}) +
      program_text(program.analysis.program);
  std::optional<std::string> entry = cached(key);
  if (!entry) remember(key, entry.emplace(json_text(c_for(program, options))));
  return Json::parse(*entry);
}

// With the notes of the passes, and those of the back end.
using Notes = std::vector<std::string>;
std::tuple<std::shared_ptr<Runnable>, Notes, Notes> runnable_for(const Verified& program, Options options,
                                                                 const std::vector<std::string>& frozen) {
  Notes of_passes;
  Notes of_backend;
  const Remark remark = [&](const std::string& note) { of_passes.push_back(note); };
  BackendOptions how{.remark = [&](const std::string& note) { of_backend.push_back(note); }};
  if (options.backend == "cuda") how.nvcc_arch = GpuTarget::find(options.arch).arch;
  how.arch = options.for_passes().gpu;
  how.relaxed_math = options.relaxed_math;
  if (options.backend == "c") {
    if (!program.analysis.has_sparse()) options.frozen.insert(frozen.begin(), frozen.end());
    const Json made = c_through_cache(program, options);
    made["notes"].get_to(of_passes);
    made["source"].get_to(how.source.emplace());
    made["once"].get_to(how.source_for_once);
    made["panels"].get_to(how.panel_bytes);
  }
  auto runnable = std::make_shared<Runnable>(
      backend_named(options.backend)
          .prepare(how.source ? program.analysis : loops_of(program, options, remark), how));
  return {std::move(runnable), std::move(of_passes), std::move(of_backend)};
}

std::string gradient_text(const Verified& program, const std::vector<std::string>& names,
                          bool with_results) try {
  return program_text(gradient_of(program.analysis, names, with_results));
} catch (const GradientError& error) {
  throw Rejected{program.source, {error.diagnostic}};
}

}  // namespace

void bind_programs(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Options>(module, "Options")
      .def(nb::init<std::string, bool, std::optional<std::string>, bool, std::string, std::string>(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("check", [](const Options& options) { options.for_passes(); });
  nb::class_<Param>(module, "Param")
      .def_ro("name", &Param::name)
      .def_ro("dtype", &Param::dtype)
      .def_ro("sizes", &Param::sizes)
      .def_ro("stored", &Param::stored)
      .def_ro("sparse", &Param::sparse);
  const nb::class_<Runnable> runnable(module, "Runnable");
  nb::class_<Verified>(module, "Program")
      .def_prop_ro("text", [](const Verified& program) { return program.source.text; })
      .def_prop_ro(
          "warnings",
          [](const Verified& program) { return python_diagnostics(program.warnings, program.source); })
      .def("params", params_of)
      .def("sizes", sizes_of)
      .def("shapes", shapes_at)
      .def("gradient", gradient_text, unlocked)
      .def("compile", runnable_for, unlocked)
      .def(
          "lowered",
          [](const Verified& program, const Options& options) {
            return program_text(loops_of(program, options).program);
          },
          unlocked)
      .def(
          "emitted",
          [](const Verified& program, const Options& options, const std::string& name, bool annotate) {
            return emitted_text(loops_of(program, options),
                                {options.for_passes().gpu, options.for_passes().relaxed_math},
                                {name, annotate});
          },
          unlocked)
      .def("header", [](const Verified& program, const std::string& name) {
        return emit_c_header(program.analysis, {name});
      });
  module.def("verified", verified, unlocked);
  module.def("read_text", [](const std::string& path) { return read_source(path).text; });
}

}  // namespace uir::python
