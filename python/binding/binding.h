// uir._core: what the Python package needs of the compiler. python/uir/_core.pyi describes it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "backends/backends.h"

namespace uir::python {

namespace nb = nanobind;

using Sizes = std::map<std::string, int32_t>;

struct Verified {
  Source source;
  Analysis analysis;
  std::vector<Diagnostic> warnings;
};

// A list of uir.Diagnostic.
nb::list python_diagnostics(const std::vector<Diagnostic>& diagnostics, const Source& source);

// An int, or a Formula.
nb::object python_extent(const Formula& formula);

void bind_programs(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_drafts(nb::module_& module);

}  // namespace uir::python
