// Calls from Python. What a call must do follows from its arguments' names, types, shapes and strides, so
// Python works that out once, as a Plan. A later call only finds its plan, checks the addresses and runs.
#include "api/bridge.h"
#include "api/state/arrays.h"
#include "python/binding/arrays.h"
#include "text/strings.h"

namespace uir::python {
namespace {

using v1::detail::bad_launch;
using v1::detail::CallPlan;

// With free sizes there is no end of signatures.
constexpr size_t kMostPlans = 1024;

Borrowed borrowed(nb::handle object) {
  if (std::optional<Borrowed> array = Borrowed::from(object)) return std::move(*array);
  throw bad_launch("a {} was given where an array on the host is needed", nb::inst_name(object).c_str());
}

class Plan {
 public:
  // For each slot: the position of its argument, a function that makes its array, or the array itself.
  Plan(std::shared_ptr<Verified> program, Sizes sizes, const nb::list& sources, nb::object compile,
       nb::object finish)
      : program_(std::move(program)),
        sizes_(std::move(sizes)),
        compile_(std::move(compile)),
        finish_(std::move(finish)) {
    for (const nb::handle given : sources) {
      Source& source = sources_.emplace_back();
      if (nb::isinstance<nb::int_>(given)) {
        source.argument = nb::cast<size_t>(given);
      } else if (nb::isinstance<nb::callable>(given)) {
        source.make = nb::borrow(given);
      } else {
        source.fixed = borrowed(given);
      }
    }
  }

  nb::object run(const std::vector<Borrowed>& arguments) {
    std::vector<Borrowed> made;
    std::vector<const Borrowed*> arrays;
    made.reserve(sources_.size());
    arrays.reserve(sources_.size());
    for (const Source& source : sources_) {
      arrays.push_back(source.fixed  ? &*source.fixed
                       : source.make ? &made.emplace_back(borrowed(source.make()))
                                     : &arguments.at(source.argument));
    }
    if (!checks_) checks_ = checks_for(arrays);
    const CallPlan& checks = *checks_;
    std::vector<void*> addresses;
    addresses.reserve(arrays.size() + checks.numbers().size());
    nb::list results;
    for (size_t k = 0; k < arrays.size(); k++) {
      addresses.push_back(arrays[k]->address());
      if (!checks.slots()[k].stored) continue;
      if (sources_[k].make) {
        results.append(arrays[k]->object());
      } else if (!arrays[k]->is_writable()) {
        throw bad_launch("the program stores to {}, but its array is read-only", checks.slots()[k].name);
      }
    }
    checks.check_addresses(addresses);
    if (!runnable_) runnable_ = nb::cast<std::shared_ptr<Runnable>>(compile_());
    launch(checks, std::shared_ptr(runnable_), with_numbers(std::move(addresses), checks.numbers()));
    if (!finish_.is_none()) return finish_(results);
    return results.size() > 1    ? nb::tuple(results)
           : results.size() == 1 ? nb::object(results[0])
                                 : nb::none();
  }

 private:
  struct Source {
    size_t argument = 0;
    nb::object make;
    std::optional<Borrowed> fixed;
  };

  CallPlan checks_for(const std::vector<const Borrowed*>& arrays) const {
    std::vector<v1::Array> described;
    described.reserve(arrays.size());
    for (const Borrowed* array : arrays) described.push_back(array->described());
    return {program_->analysis, program_->analysis.stored_slots(), described, sizes_, false};
  }

  static void launch(const CallPlan& checks, const std::shared_ptr<Runnable>& runnable,
                     std::vector<void*> words) {
    const nb::gil_scoped_release unlocked;
    struct Copy {
      const CallPlan::Slot& slot;
      void* original;
      Tensor dense;
    };
    std::vector<Copy> copies;
    const auto layout = [](const Copy& copy) {
      return ArrayLayout{copy.dense.shape(), strides_of(copy.dense.shape())};
    };
    for (size_t k = 0; k < checks.slots().size(); k++) {
      const CallPlan::Slot& slot = checks.slots()[k];
      if (!slot.misfit) continue;
      Copy& copy = copies.emplace_back(Copy{slot, words[k], Tensor(slot.dtype, slot.layout.shape)});
      copy_elements(copy.original, slot.layout, words[k] = copy.dense.data(), layout(copy),
                    bytes_of(slot.dtype));
    }
    runnable->run(words.data());
    for (const Copy& copy : copies) {
      if (copy.slot.stored)
        copy_elements(copy.dense.data(), layout(copy), copy.original, copy.slot.layout,
                      bytes_of(copy.slot.dtype));
    }
  }

  std::shared_ptr<Verified> program_;
  Sizes sizes_;
  std::vector<Source> sources_;
  nb::object compile_;
  nb::object finish_;
  std::optional<CallPlan> checks_;
  std::shared_ptr<Runnable> runnable_;
};

// `form` is all that the plan depends on but for the arrays.
nb::object dispatch(nb::handle self, nb::handle form, const std::vector<Borrowed>& arrays) {
  static const nb::handle plans_name = PyUnicode_InternFromString("_plans");
  std::vector<int64_t> signature;
  signature.reserve(8 * arrays.size());
  for (const Borrowed& array : arrays) array.sign(signature);
  const nb::tuple key = nb::make_tuple(form, nb::bytes(signature.data(), signature.size() * sizeof(int64_t)));
  auto plans = nb::cast<nb::dict>(self.attr(plans_name));
  nb::object plan = nb::borrow(PyDict_GetItemWithError(plans.ptr(), key.ptr()));
  if (!plan) {
    if (PyErr_Occurred()) throw nb::python_error();
    nb::list objects;
    for (const Borrowed& array : arrays) objects.append(array.object());
    plan = self.attr("_plan")(form, objects);
    if (plans.size() >= kMostPlans) plans.clear();
    plans[key] = plan;
  }
  return nb::cast<Plan&>(plan).run(arrays);
}

// The quick way in, for when every argument is an array. Its form is the tuple of the keywords.
nb::object call(nb::handle self, const nb::args& positional, const nb::kwargs& named) {
  std::vector<Borrowed> arrays;
  arrays.reserve(positional.size() + named.size());
  const auto take = [&](nb::handle object) {
    std::optional<Borrowed> array = Borrowed::from(object);
    if (array) arrays.push_back(std::move(*array));
    return array.has_value();
  };
  bool are_arrays = true;
  for (const nb::handle object : positional) are_arrays = are_arrays && take(object);
  for (const auto& [name, object] : named) are_arrays = are_arrays && take(object);
  return are_arrays ? dispatch(self, nb::tuple(named), arrays) : self.attr("_call")(positional, named);
}

// Its address, dtype, shape, strides in elements, and whether it is read-only.
using DeviceArray = std::tuple<uintptr_t, std::string, v1::Shape, v1::Shape, bool>;

void launch_on_gpu(const Verified& program, const Runnable& runnable, const Sizes& sizes,
                   const std::vector<DeviceArray>& given, uintptr_t stream) {
  if (!runnable.on_gpu || program.analysis.has_sparse())
    throw bad_launch("arrays on a GPU need backend=\"cuda\", and a program with no sparse buffer");
  std::vector<v1::Array> arrays;
  for (const auto& [address, dtype, shape, strides, is_const] : given) {
    const auto number = std::ranges::find(kDTypes, dtype, &DTypeInfo::name) - kDTypes.begin();
    v1::Array& array =
        arrays.emplace_back(std::bit_cast<void*>(address), static_cast<v1::DType>(number), shape);
    array.strides = strides;
    array.is_const = is_const;
    array.on_gpu = true;
  }
  const std::vector<void*> words = v1::detail::LastPlan().checked_arguments(
      program.analysis, program.analysis.stored_slots(), arrays, sizes, true);
  runnable.on_gpu->launch(words.data(), std::bit_cast<void*>(stream));
}

struct Dispatcher {};

void bind_sparse(nb::module_& module) {
  const auto dense = [](const Borrowed& array) {
    v1::Array described = array.described();
    described.strides.clear();
    return described;
  };
  nb::class_<v1::Sparse>(module, "Sparse")
      .def("__init__",
           [](v1::Sparse* self, const Verified& program, const std::string& param) {
             const v1::Kernel kernel(public_program(program.analysis, program.source),
                                     {.backend = v1::Backend::Oracle});
             new (self) v1::Sparse(kernel, param);
           })
      .def_prop_ro("leaf_shape",
                   [](const v1::Sparse& self) { return nb::tuple(nb::cast(self.leaf_shape())); })
      .def("_origins", &v1::Sparse::origins)
      .def("_read", [=](const v1::Sparse& self, nb::handle leaves) { self.read(dense(borrowed(leaves))); })
      .def("_fill",
           [=](v1::Sparse& self, const nb::ndarray<const int32_t, nb::c_contig>& places, nb::handle values) {
             self.fill({places.data(), places.size()}, dense(borrowed(values)));
           });
}

}  // namespace

void bind_calls(nb::module_& module) {
  bind_sparse(module);
  nb::class_<Plan>(module, "Plan")
      .def(nb::init<std::shared_ptr<Verified>, Sizes, nb::list, nb::object, nb::object>(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Dispatcher>(module, "Dispatcher")
      .def(nb::init())
      .def("__call__", call)
      .def("_dispatch", [](nb::handle self, nb::handle form, const nb::list& objects) {
        std::vector<Borrowed> arrays;
        arrays.reserve(objects.size());
        for (const nb::handle object : objects) arrays.push_back(borrowed(object));
        return dispatch(self, form, arrays);
      });
  module.def("launch_on_gpu", launch_on_gpu);
  module.def(
      "describe",
      [](nb::handle object) -> nb::object {
        const std::optional<Borrowed> array = Borrowed::from(object);
        if (!array) return nb::none();
        const v1::Array described = array->described();
        return nb::make_tuple(name_of(static_cast<DType>(described.dtype)),
                              nb::tuple(nb::cast(described.shape)));
      },
      nb::arg().none());
}

}  // namespace uir::python
