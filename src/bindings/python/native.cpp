// The C API as Python objects. The package around this converts arguments, and has the documentation.
//
// Keel may drop a Python object's memory on any thread, which takes the interpreter's lock. So no call holds that lock.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <bit>
#include <memory>

#include "keel/keel.h"
#include "support/dlpack.hpp"

namespace {

namespace nb = nanobind;

/// Raises the package's error for a status other than success.
template <class... Parameters, class... Arguments>
void call(keel_status (*function)(Parameters...), Arguments... arguments) {
  keel_status status = KEEL_OK;
  {
    const nb::gil_scoped_release unlocked;
    status = function(arguments...);
  }
  if (status != KEEL_OK)
    nb::module_::import_("keel._errors").attr("fail")(static_cast<int>(status), nb::bytes(keel_last_error()));
}

/// The result that a function gives through its last parameter.
template <class Result, class Function, class... Arguments>
Result ask(Function function, Arguments... arguments) {
  Result result{};
  call(function, arguments..., &result);
  return result;
}

template <class T, void (*Free)(T*)>
class Handle {
 public:
  explicit Handle(T* pointer) : pointer_(pointer) {}
  [[nodiscard]] T* get() const { return pointer_.get(); }

 private:
  struct Release {
    void operator()(T* pointer) const {
      const nb::gil_scoped_release unlocked;
      Free(pointer);
    }
  };

  std::unique_ptr<T, Release> pointer_;
};

using Config = Handle<keel_config, keel_config_free>;
using Context = Handle<keel_context, keel_context_free>;
using Array = Handle<keel_array, keel_array_free>;
using Program = Handle<keel_program, keel_program_free>;
using Stop = Handle<keel_stop, keel_stop_free>;

nb::bytes bytes_of(char* text) { return nb::bytes(Handle<char, keel_text_free>(text).get()); }

Context new_context(const std::vector<std::tuple<std::string, nb::bytes>>& settings,
                    std::optional<std::uintptr_t> stream) {
  const Config config(ask<keel_config*>(keel_config_new));
  for (const auto& [name, value] : settings) call(keel_config_set, config.get(), name.c_str(), value.c_str());
  if (stream) call(keel_config_set_cuda_stream, config.get(), std::bit_cast<void*>(*stream));
  return Context(ask<keel_context*>(keel_context_new, config.get()));
}

/// DLPack's names for a capsule, before and after its tensor has been taken.
template <class Managed>
constexpr std::array capsule_names{"dltensor", "used_dltensor"};
template <>
constexpr std::array capsule_names<DLManagedTensorVersioned>{"dltensor_versioned", "used_dltensor_versioned"};

template <class Managed>
bool holds(PyObject* capsule) {
  return PyCapsule_IsValid(capsule, capsule_names<Managed>[0]) != 0;
}

template <class Managed>
Managed* take_tensor(const nb::capsule& capsule) {
  auto* const tensor = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), capsule_names<Managed>[0]));
  if (tensor == nullptr || PyCapsule_SetName(capsule.ptr(), capsule_names<Managed>[1]) != 0) throw nb::python_error();
  return tensor;
}

template <class Managed>
nb::object make_capsule(Managed* tensor) {
  return nb::steal(PyCapsule_New(tensor, capsule_names<Managed>[0], [](PyObject* capsule) {
    if (!holds<Managed>(capsule)) return;
    auto* const untaken = static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_names<Managed>[0]));
    untaken->deleter(untaken);
  }));
}

Array from_capsule(const Context& context, const nb::capsule& capsule) {
  using Versioned = DLManagedTensorVersioned;
  if (holds<Versioned>(capsule.ptr()))
    return Array(ask<keel_array*>(keel_array_from_dlpack_versioned, context.get(), take_tensor<Versioned>(capsule)));
  return Array(ask<keel_array*>(keel_array_from_dlpack, context.get(), take_tensor<DLManagedTensor>(capsule)));
}

/// For NumPy's arrays, which refuse DLPack if they are read-only. `owner` keeps the elements alive.
Array from_host(const Context& context, std::uintptr_t data, std::uint8_t code, std::uint8_t bits,
                std::vector<std::int64_t> shape, nb::object owner) {
  struct Borrowed {
    std::vector<std::int64_t> shape;
    PyObject* owner;
    DLManagedTensor managed{};
  };
  auto* const borrowed = new Borrowed{std::move(shape), owner.release().ptr()};
  borrowed->managed = {{std::bit_cast<void*>(data),
                        {kDLCPU, 0},
                        static_cast<int>(borrowed->shape.size()),
                        {code, bits, 1},
                        borrowed->shape.data(),
                        nullptr,
                        0},
                       borrowed,
                       [](DLManagedTensor* tensor) {
                         const std::unique_ptr<Borrowed> own(static_cast<Borrowed*>(tensor->manager_ctx));
                         if (!nb::is_alive()) return;
                         const nb::gil_scoped_acquire locked;
                         Py_DECREF(own->owner);
                       }};
  return Array(ask<keel_array*>(keel_array_from_dlpack, context.get(), &borrowed->managed));
}

/// For a consumer from before DLPack 1. It drops the flags, of which read-only is never set on a result.
DLManagedTensor* unversioned(DLManagedTensorVersioned* tensor) {
  return new DLManagedTensor{tensor->dl_tensor, tensor, [](DLManagedTensor* self) {
                               auto* const versioned = static_cast<DLManagedTensorVersioned*>(self->manager_ctx);
                               delete self;
                               versioned->deleter(versioned);
                             }};
}

nb::object to_capsule(const Array& array, std::optional<std::uintptr_t> stream, bool is_versioned,
                      std::optional<bool> copy, bool on_host) {
  void* const handle = std::bit_cast<void*>(stream.value_or(0));
  std::uint32_t flags = on_host ? KEEL_EXPORT_ON_HOST : 0;
  if (copy) flags |= *copy ? KEEL_EXPORT_COPY : KEEL_EXPORT_NO_COPY;
  auto* const tensor =
      ask<DLManagedTensorVersioned*>(keel_array_to_dlpack_versioned, array.get(), stream ? &handle : nullptr, flags);
  return is_versioned ? make_capsule(tensor) : make_capsule(unversioned(tensor));
}

auto describe(const Array& array) {
  const auto info = ask<keel_array_info>(keel_array_describe, array.get());
  return std::tuple(static_cast<int>(info.type), std::vector(info.shape, info.shape + info.rank), info.cuda_device);
}

auto signature_of(const Program& program) {
  const auto list = [](const keel_value_info* types, std::size_t count) {
    std::vector<std::tuple<int, int, bool>> items;
    for (std::size_t k = 0; k < count; ++k) items.emplace_back(types[k].type, types[k].rank, types[k].is_array != 0);
    return items;
  };
  const auto signature = ask<keel_signature>(keel_program_signature, program.get());
  return std::tuple(list(signature.parameters, signature.parameter_count),
                    list(signature.results, signature.result_count), std::string(signature.text));
}

nb::list call_program(const Program& program, const std::vector<const Array*>& arguments, const Stop* stop) {
  std::vector<const keel_array*> given;
  given.reserve(arguments.size());
  for (const Array* argument : arguments) given.push_back(argument != nullptr ? argument->get() : nullptr);
  std::vector<keel_array*> made(ask<keel_signature>(keel_program_signature, program.get()).result_count);
  call(keel_program_call_stoppable, program.get(), given.data(), given.size(), made.data(), made.size(),
       stop != nullptr ? stop->get() : nullptr);
  nb::list results;
  for (keel_array* result : made) results.append(Array(result));
  return results;
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param, readability-identifier-naming): the macro's own
NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // A user's globals may well outlive the module.
  const auto action = [](keel_status (*function)(const keel_context*)) {
    return [function](const Context& context) { call(function, context.get()); };
  };
  nb::class_<Context>(module, "Context")
      .def_static("open", new_context, nb::arg("settings"), nb::arg("stream").none())
      .def("device", [](const Context& context) { return ask<const char*>(keel_context_device, context.get()); })
      .def("report",
           [](const Context& context, int format) {
             return bytes_of(ask<char*>(keel_context_report, context.get(), static_cast<keel_report_format>(format)));
           })
      .def("sync", action(keel_context_sync))
      .def("pause_profiling", action(keel_context_pause_profiling))
      .def("resume_profiling", action(keel_context_resume_profiling))
      .def("clear_profile", action(keel_context_clear_profile))
      .def("clear_caches", action(keel_context_clear_caches))
      .def("from_capsule", from_capsule)
      .def("from_host", from_host)
      .def("load", [](const Context& context, const nb::bytes& path) {
        return Program(ask<keel_program*>(keel_program_load, context.get(), path.c_str()));
      });

  nb::class_<Array>(module, "Array")
      .def("describe", describe)
      .def("to_capsule", to_capsule, nb::arg("stream").none(), nb::arg("is_versioned"), nb::arg("copy").none(),
           nb::arg("on_host"))
      .def("read", [](const Array& array, std::uintptr_t data, std::int64_t bytes) {
        call(keel_array_read, array.get(), std::bit_cast<void*>(data), bytes);
      });

  nb::class_<Program>(module, "Program")
      .def("signature", signature_of)
      .def("explain", [](const Program& program) { return bytes_of(ask<char*>(keel_program_explain, program.get())); })
      .def("has_loops",
           [](const Program& program) { return ask<std::int32_t>(keel_program_has_loops, program.get()) != 0; })
      .def("call", call_program, nb::arg("arguments"), nb::arg("stop").none());

  nb::class_<Stop>(module, "Stop")
      .def("__init__", [](Stop* stop) { new (stop) Stop(ask<keel_stop*>(keel_stop_new)); })
      .def("request", [](const Stop& stop) { keel_stop_request(stop.get()); });
}
