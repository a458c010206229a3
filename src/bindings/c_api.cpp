// The C API. Each function runs its body through `guarded`, which turns every exception into a status.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "api/foreign.hpp"
#include "api/program.hpp"
#include "api/settings.hpp"
#include "io/signature.hpp"
#include "ir/op_table.hpp"
#include "keel/interop.hpp"
#include "keel/keel.h"
#include "support/host_memory.hpp"
#include "support/per_thread.hpp"
#include "support/stop.hpp"
#include "trace/library.hpp"

namespace detail = keel::detail;

// NOLINTBEGIN(readability-identifier-naming): C's names
struct keel_config {
  keel::Config config;
};

struct keel_context {
  keel::Context context;
};

struct keel_array {
  detail::Value value;
};

struct keel_program {
  std::shared_ptr<const detail::Program> program;
  std::vector<keel_value_info> parameters, results;
  std::string text;
};

struct keel_stop {
  std::atomic<bool> is_requested = false;
};
// NOLINTEND(readability-identifier-naming)

namespace {

static_assert(KEEL_F64 == static_cast<int>(detail::Type::f64) && KEEL_MAX_RANK == detail::max_rank);

std::string& last_error() {
  struct Message : std::string {};
  return keel::detail::per_thread<Message>();
}

template <class E>
bool is(const std::exception& error) {
  return dynamic_cast<const E*>(&error) != nullptr;
}

keel_status status_of(const std::exception& error) {
  if (is<keel::UsageError>(error)) return KEEL_USAGE_ERROR;
  if (is<keel::ShapeError>(error)) return KEEL_SHAPE_ERROR;
  if (is<keel::IndexError>(error)) return KEEL_INDEX_ERROR;
  if (is<keel::ArithmeticError>(error)) return KEEL_ARITHMETIC_ERROR;
  if (is<keel::RequirementError>(error)) return KEEL_REQUIREMENT_ERROR;
  if (is<keel::FormatError>(error)) return KEEL_FORMAT_ERROR;
  if (is<keel::OutOfMemory>(error) || is<std::bad_alloc>(error)) return KEEL_OUT_OF_MEMORY;
  if (is<detail::Stopped>(error)) return KEEL_STOPPED;
  return is<keel::DeviceError>(error) ? KEEL_DEVICE_ERROR : KEEL_INTERNAL_ERROR;
}

template <class Body>
keel_status guarded(const Body& body) noexcept {
  try {
    body();
    return KEEL_OK;
  } catch (const std::exception& error) {
    try {
      last_error() = error.what();
    } catch (const std::bad_alloc&) {
      last_error().clear();
    }
    return status_of(error);
  }
}

template <class T>
T& need(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw keel::UsageError(fmt::format("the argument `{}` is null", name));
  return *pointer;
}

/// Checks that there is a place for the result before `make` runs.
template <class T, class Make>
keel_status give(T* place, std::string_view name, const Make& make) noexcept {
  return guarded([&] {
    T& result = need(place, name);
    result = make();
  });
}

char* new_text(const std::string& text) {
  char* const copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

const keel::Context& context_of(const keel_context* context) { return need(context, "context").context; }

std::vector<keel_value_info> value_infos(const std::vector<detail::Signature::Item>& items) {
  std::vector<keel_value_info> types;
  for (const detail::Signature::Item& item : items) {
    for (const detail::Type type : detail::fields_of_element(item.element))
      types.push_back({static_cast<keel_type>(type), static_cast<std::int32_t>(item.rank), item.is_array ? 1 : 0});
  }
  return types;
}

detail::Value copy_from_host(int type, std::int32_t rank, const std::int64_t* extents, const void* data) {
  if (type < KEEL_BOOL || type > KEEL_F64) throw keel::UsageError(fmt::format("there is no type {}", type));
  if (rank < 0 || rank > KEEL_MAX_RANK) throw keel::UsageError(fmt::format("an array cannot have the rank {}", rank));
  if (rank > 0) need(extents, "shape");
  const detail::Foreign memory{
      static_cast<detail::Type>(type), {extents, extents + rank}, const_cast<void*>(data), false, {}};
  const std::int64_t bytes = detail::checked_bytes(memory, {});
  const std::shared_ptr<void> copy = detail::allocate_host(bytes, {});
  std::copy_n(static_cast<const char*>(data), bytes, static_cast<char*>(copy.get()));
  return detail::hold({{memory.type, memory.shape, std::make_shared<detail::runtime::Storage>(copy, bytes)}})[0];
}

keel_array_info describe(const detail::Value& value) {
  const std::vector<std::int64_t> shape = detail::stored_shape(value);
  const detail::runtime::Storage& storage = detail::storage_of(value);
  const detail::runtime::Sharing* const gpu = detail::gpu_of(storage);
  keel_array_info info{static_cast<keel_type>(detail::trace::type_of(value)),
                       static_cast<std::int32_t>(shape.size()),
                       {},
                       storage.bytes(),
                       gpu != nullptr ? gpu->number() : -1};
  std::ranges::copy(shape, info.shape);
  return info;
}

keel_status import_array(const keel_context* context, detail::AnyTensor tensor, keel_array** array) {
  return guarded([&] {
    const detail::Foreign memory = detail::import_tensor(tensor, {});
    keel_array*& result = need(array, "array");
    result = new keel_array{detail::wrap_foreign(&context_of(context), memory, {})[0]};
  });
}

keel::DlpackOptions export_options(void* const* stream, std::uint32_t flags) {
  const std::uint32_t copy = flags & ~std::uint32_t{KEEL_EXPORT_ON_HOST};
  if (copy > KEEL_EXPORT_NO_COPY) throw keel::UsageError(fmt::format("an export cannot have the flags {}", flags));
  keel::DlpackOptions options{.on_host = copy != flags};
  if (copy != 0) options.copy = copy == KEEL_EXPORT_COPY ? keel::DlpackCopy::always : keel::DlpackCopy::never;
  if (stream != nullptr) options.stream = static_cast<keel::CudaStream>(*stream);
  return options;
}

bool has_loop(const detail::ir::Node& node) {
  if (const auto* control = node.as<detail::ir::Control>()) return detail::ir::is_loop(control->op);
  const detail::ir::Function* const function = detail::ir::function_of(node.operation);
  return function != nullptr && function->has_loop();
}

}  // namespace

const char* keel_last_error() { return last_error().c_str(); }
void keel_text_free(char* text) { std::free(text); }

keel_status keel_config_new(keel_config** config) {
  return give(config, "config", [] { return new keel_config; });
}

void keel_config_free(keel_config* config) { delete config; }

keel_status keel_config_set(keel_config* config, const char* name, const char* value) {
  return guarded([&] {
    keel::Config changed = need(config, "config").config;
    detail::set_from_text(changed, &need(name, "name"), &need(value, "value"));
    config->config = std::move(changed);
  });
}

keel_status keel_config_set_cuda_stream(keel_config* config, void* stream) {
  return guarded([&] { need(config, "config").config.cuda_stream = static_cast<keel::CudaStream>(stream); });
}

keel_status keel_context_new(const keel_config* config, keel_context** context) {
  return give(context, "context",
              [&] { return new keel_context{keel::Context(config != nullptr ? config->config : keel::Config{})}; });
}

void keel_context_free(keel_context* context) { delete context; }

keel_status keel_context_device(const keel_context* context, const char** id) {
  return give(id, "id", [&] { return context_of(context).device().id.c_str(); });
}

keel_status keel_context_sync(const keel_context* context) {
  return guarded([&] { context_of(context).sync(); });
}

keel_status keel_context_report(const keel_context* context, keel_report_format format, char** text) {
  return give(text, "text",
              [&] { return new_text(context_of(context).report(static_cast<keel::ReportFormat>(format))); });
}

keel_status keel_context_pause_profiling(const keel_context* context) {
  return guarded([&] { context_of(context).pause_profiling(); });
}

keel_status keel_context_resume_profiling(const keel_context* context) {
  return guarded([&] { context_of(context).resume_profiling(); });
}

keel_status keel_context_clear_profile(const keel_context* context) {
  return guarded([&] { context_of(context).clear_profile(); });
}

keel_status keel_context_clear_caches(const keel_context* context) {
  return guarded([&] { context_of(context).clear_caches(); });
}

keel_status keel_context_cuda_stream(const keel_context* context, void** stream) {
  return give(stream, "stream", [&] { return keel::cuda_stream(context_of(context), {}); });
}

keel_status keel_array_new(keel_type type, int32_t rank, const int64_t* shape, const void* data, keel_array** array) {
  return give(array, "array", [&] { return new keel_array{copy_from_host(type, rank, shape, data)}; });
}

keel_status keel_array_from_dlpack(const keel_context* context, DLManagedTensor* tensor, keel_array** array) {
  return import_array(context, tensor, array);
}

keel_status keel_array_from_dlpack_versioned(const keel_context* context, DLManagedTensorVersioned* tensor,
                                             keel_array** array) {
  return import_array(context, tensor, array);
}

void keel_array_free(keel_array* array) { delete array; }

keel_status keel_array_describe(const keel_array* array, keel_array_info* info) {
  return give(info, "info", [&] { return describe(need(array, "array").value); });
}

keel_status keel_array_read(const keel_array* array, void* data, int64_t bytes) {
  return guarded([&] {
    detail::runtime::Storage& storage = detail::storage_of(need(array, "array").value);
    if (bytes != storage.bytes())
      throw keel::UsageError(
          fmt::format("the array has {} bytes, and the place for it has {}", storage.bytes(), bytes));
    if (bytes > 0) need(static_cast<char*>(data), "data");
    storage.read_all(data);
  });
}

keel_status keel_array_to_dlpack(const keel_array* array, void* const* stream, DLManagedTensor** tensor) {
  return give(tensor, "tensor",
              [&] { return detail::export_tensor(need(array, "array").value, export_options(stream, 0)); });
}

keel_status keel_array_to_dlpack_versioned(const keel_array* array, void* const* stream, uint32_t flags,
                                           DLManagedTensorVersioned** tensor) {
  return give(tensor, "tensor", [&] {
    return detail::export_versioned_tensor(need(array, "array").value, export_options(stream, flags), {});
  });
}

keel_status keel_program_load(const keel_context* context, const char* path, keel_program** program) {
  return give(program, "program", [&] {
    const auto loaded = detail::load_program(context_of(context), &need(path, "path"), nullptr);
    const detail::Signature& signature = loaded->signature();
    return new keel_program{loaded, value_infos(signature.parameters), value_infos(signature.results),
                            detail::to_string(signature)};
  });
}

void keel_program_free(keel_program* program) { delete program; }

keel_status keel_program_signature(const keel_program* program, keel_signature* signature) {
  return give(signature, "signature", [&] {
    const auto& [loaded, parameters, results, text] = need(program, "program");
    return keel_signature{parameters.size(), parameters.data(), results.size(), results.data(), text.c_str()};
  });
}

keel_status keel_program_explain(const keel_program* program, char** text) {
  return give(text, "text", [&] { return new_text(need(program, "program").program->explain()); });
}

keel_status keel_program_call(const keel_program* program, const keel_array* const* arguments, size_t argument_count,
                              keel_array** results, size_t result_count) {
  return keel_program_call_stoppable(program, arguments, argument_count, results, result_count, nullptr);
}

keel_status keel_stop_new(keel_stop** stop) {
  return give(stop, "stop", [] { return new keel_stop; });
}

void keel_stop_free(keel_stop* stop) { delete stop; }

void keel_stop_request(keel_stop* stop) {
  if (stop != nullptr) stop->is_requested = true;
}

keel_status keel_program_has_loops(const keel_program* program, int32_t* has_loops) {
  return give(has_loops, "has_loops", [&] {
    return std::ranges::any_of(need(program, "program").program->definition()->graph.nodes, has_loop) ? 1 : 0;
  });
}

keel_status keel_program_call_stoppable(const keel_program* program, const keel_array* const* arguments,
                                        size_t argument_count, keel_array** results, size_t result_count,
                                        const keel_stop* stop) {
  return guarded([&] {
    const detail::StopScope stoppable(stop != nullptr ? &stop->is_requested : nullptr);
    const detail::Program& callee = *need(program, "program").program;
    if (result_count != program->results.size()) {
      throw keel::UsageError(fmt::format("the program {} gives {} results, and there is room for {}", program->text,
                                         program->results.size(), result_count));
    }
    if (argument_count > 0) need(arguments, "arguments");
    if (result_count > 0) need(results, "results");
    detail::Values data;
    for (std::size_t k = 0; k < argument_count; ++k) data.push_back(need(arguments[k], "arguments[k]").value);
    auto made =
        detail::collect(detail::call_program(callee, callee.checked_arguments(data)),
                        [](const detail::Value& value) { return std::make_unique<keel_array>(keel_array{value}); });
    for (std::size_t k = 0; k < result_count; ++k) results[k] = made[k].release();
  });
}
