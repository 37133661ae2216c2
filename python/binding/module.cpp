// The module's entry, and the compiler's exceptions as those of uir.errors.
#include "parser/parser.h"
#include "python/binding/binding.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uir/v1/program.h"
#include "verifier/rejected.h"

namespace uir::python {
namespace {

nb::object error_class(const char* name) { return nb::module_::import_("uir.errors").attr(name); }

// A message may quote a file's name, or a compiler's output, which need not be UTF-8.
nb::object message_of(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* name, const auto&... arguments) {
    PyErr_SetObject(error_class(name).ptr(), error_class(name)(arguments...).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Rejected& rejected) {
    raise("Rejected", message_of(render(rejected.diagnostics, rejected.source)),
          python_diagnostics(rejected.diagnostics, rejected.source));
  } catch (const v1::Error& error) {
    raise("UsageError", message_of(error.diagnostics()[0].message));
  } catch (const Error& error) {
    raise(error.cause() == Error::Cause::Input   ? "UsageError"
          : error.cause() == Error::Cause::Limit ? "LimitError"
                                                 : "Error",
          message_of(error.what()));
  }
}

}  // namespace

nb::list python_diagnostics(const std::vector<Diagnostic>& diagnostics, const Source& source) {
  nb::list all;
  for (const Diagnostic& found : diagnostics) {
    nb::list notes;
    if (!found.label.empty()) notes.append(message_of(found.label));
    for (const std::string& note : found.notes) notes.append(message_of(note));
    all.append(error_class("Diagnostic")(found.severity(), name_of(found.code), message_of(found.message),
                                         message_of(source.name), found.where.line, found.where.column,
                                         nb::tuple(notes), message_of(render({found}, source))));
  }
  return all;
}

}  // namespace uir::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace uir;
  python::nb::set_leak_warnings(false);  // it would warn of each kernel that a notebook still holds at exit
  python::nb::register_exception_translator(python::raise_in_python);
  module.attr("version") = UIRC_VERSION;
  module.def("standard_functions", [] {
    std::map<std::string, std::pair<std::string, std::string>> all;
    for (const FunctionSummary& function : functions_for({"", "use std\n"}, {}))
      all[function.name] = {function.header, function.comment};
    return all;
  });
  python::bind_programs(module);
  python::bind_calls(module);
  python::bind_drafts(module);
}
