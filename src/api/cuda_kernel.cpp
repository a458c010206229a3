// A user's own kernel: its arguments are put on the device, and its outputs made there.
#include "keel/cuda_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "api/session.hpp"
#include "runtime/memory/live_use.hpp"
#include "runtime/user_code.hpp"
#include "support/host_memory.hpp"

namespace keel {
namespace detail {

class UserKernel {
 public:
  UserKernel(const Context& context, const runtime::UserSource& source)
      : session(session_of(context)),
        name(source.name),
        code(session->pool() != nullptr ? session->pool()->device().load_user_code(source) : nullptr) {
    if (!code)
      throw UsageError(
          fmt::format("a CudaKernel needs a context on a cuda device, and this one is on {}", session->info().id));
    parameter_bytes = code->parameter_bytes();
    session->in_turn([&](runtime::Runtime& runtime) { runtime.count_compile(); });
    if (const runtime::Monitor* const monitor = session->monitor())
      monitor->log(fmt::format("compile {}: {} bytes of the user's source", name, source.text.size()));
  }

  std::shared_ptr<Session> session;
  std::string name;
  std::unique_ptr<runtime::UserCode> code;
  std::optional<std::vector<std::size_t>> parameter_bytes;
};

namespace {

/// The arguments of one launch.
class Binding {
 public:
  Binding(runtime::Pool& pool, Location source) : pool_(pool), source_(source) {}

  void add(const KernelArgument& argument) {
    if (!argument.bytes.empty()) return values_.push_back(argument.bytes);
    if (argument.output_fields.empty()) {
      for (const Value& field : argument.data) pass(on_device(field));
      return;
    }
    const std::vector<std::int64_t> shape = joined(argument.output_shape);
    if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; }))
      fail(ErrorKind::shape, source_, fmt::format("an output cannot have the shape [{}]", fmt::join(shape, ", ")));
    for (std::size_t k = 0; k < argument.output_fields.size(); ++k) {
      const Type type = argument.output_fields[k];
      const std::int64_t bytes = element_count(shape, source_) * size_of(type);
      const runtime::BufferPtr buffer = pool_.allocate(bytes, source_);
      if (!argument.data.empty() && bytes > 0)
        pool_.device().copy(buffer->address(), on_device(argument.data[k])->address(), bytes);
      outputs_.push_back({type, shape, std::make_shared<runtime::Storage>(buffer, bytes, nullptr)});
      pass(buffer);
    }
  }

  [[nodiscard]] std::vector<const void*> pointers() const {
    return collect(values_, [](std::span<const std::byte> value) -> const void* { return value.data(); });
  }

  [[nodiscard]] std::vector<std::size_t> sizes() const { return collect(values_, &std::span<const std::byte>::size); }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  Values outputs() && { return hold(std::move(outputs_)); }

 private:
  /// The kernel knows nothing of failures, so it must not get an array that might yet have one.
  runtime::BufferPtr on_device(const Value& field) {
    storage_of(field).check();
    std::vector<runtime::RunStatusPtr> none_unsettled;
    live_use_.add(*held_.emplace_back(storage_of(field).on_device(pool_, none_unsettled)));
    return held_.back();
  }

  void pass(const runtime::BufferPtr& buffer) {
    values_.emplace_back(std::as_bytes(std::span(&addresses_.emplace_back(buffer->address()), 1)));
    bytes_ += buffer->bytes();
  }

  runtime::Pool& pool_;
  Location source_;
  std::vector<std::span<const std::byte>> values_;
  std::deque<runtime::Address> addresses_;
  std::vector<runtime::BufferPtr> held_;
  runtime::LiveUse live_use_;
  std::vector<runtime::Result> outputs_;
  std::int64_t bytes_ = 0;
};

void launch_bound(UserKernel& kernel, runtime::Runtime& runtime, const CudaLaunch& launch, const Binding& binding) {
  std::vector<const void*> pointers = binding.pointers();
  const auto work = [&] { kernel.code->launch(launch, pointers); };
  auto& [label, runs] = runtime.runs_of({to_string(launch.source), kernel.name});
  if (runtime::Monitor* const monitor = runtime.monitor()) {
    const auto& [grid, block, shared_bytes, stream, source] = launch;
    monitor->begin_kernel(label, binding.bytes());
    monitor->launch(fmt::format("groups {} x {} x {}, threads {} x {} x {}, dynamic shared bytes {}", grid.x, grid.y,
                                grid.z, block.x, block.y, block.z, shared_bytes),
                    work, [&] { return kernel.code->footprint(launch); });
  } else {
    work();
  }
  runtime.count_launches(1);
  ++runs;
}

}  // namespace

Values launch_kernel(UserKernel& kernel, const CudaLaunch& launch, std::span<const KernelArgument> arguments) {
  Binding binding(*kernel.session->pool(), launch.source);
  kernel.session->in_turn([&](runtime::Runtime& runtime) {
    for (const KernelArgument& argument : arguments) binding.add(argument);
    if (kernel.parameter_bytes && *kernel.parameter_bytes != binding.sizes()) {
      fail(ErrorKind::usage, launch.source,
           fmt::format("the parameters of {} take [{}] bytes, and the arguments have [{}]", kernel.name,
                       fmt::join(*kernel.parameter_bytes, ", "), fmt::join(binding.sizes(), ", ")));
    }
    if (launch.grid.x != 0 && launch.grid.y != 0 && launch.grid.z != 0) launch_bound(kernel, runtime, launch, binding);
  });
  return std::move(binding).outputs();
}

}  // namespace detail

CudaKernel CudaKernel::from_source(const Context& context, const std::string& source, const std::string& name,
                                   const std::vector<std::string>& options) {
  return CudaKernel(
      std::make_shared<detail::UserKernel>(context, detail::runtime::UserSource{source, name, false, options}));
}

CudaKernel CudaKernel::from_ptx(const Context& context, const std::string& ptx, const std::string& name) {
  return CudaKernel(std::make_shared<detail::UserKernel>(context, detail::runtime::UserSource{ptx, name, true}));
}

CudaAttributes CudaKernel::attributes() const { return kernel_->code->attributes(); }

void CudaKernel::set_cache_preference(CudaCachePreference preference) const {
  kernel_->code->set_cache_preference(preference);
}

}  // namespace keel
