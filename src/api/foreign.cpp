// Arrays over the caller's memory, and pointers into Keel's.
#include "api/foreign.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "api/session.hpp"
#include "keel/interop.hpp"
#include "support/host_memory.hpp"

namespace keel {
namespace detail {
namespace {

runtime::Sharing& sharing_of(Session& session, std::string_view wanted, Location source) {
  runtime::Sharing* const sharing = session.pool() != nullptr ? session.pool()->device().sharing() : nullptr;
  if (sharing == nullptr) {
    fail(ErrorKind::usage, source,
         fmt::format("{} needs a context on a cuda device, and this one is on {}", wanted, session.info().id));
  }
  return *sharing;
}

}  // namespace

std::int64_t checked_bytes(const Foreign& memory, Location source) {
  if (std::ranges::any_of(memory.shape, [](std::int64_t extent) { return extent < 0; })) {
    fail(ErrorKind::shape, source, fmt::format("memory cannot have the shape [{}]", fmt::join(memory.shape, ", ")));
  }
  const std::int64_t count = element_count(memory.shape, source);
  if (count == 0) return 0;
  if (memory.data == nullptr) {
    fail(ErrorKind::usage, source,
         fmt::format("memory of shape [{}] cannot lie at a null pointer", fmt::join(memory.shape, ", ")));
  }
  const int size = size_of(memory.type);
  if (std::bit_cast<std::uintptr_t>(memory.data) % static_cast<unsigned>(size) != 0) {
    fail(ErrorKind::usage, source,
         fmt::format("the pointer {} is not aligned to its elements, which are {} and take {} bytes", memory.data,
                     ir::name_of(memory.type), size));
  }
  return count * size;
}

runtime::BufferPtr borrow_cuda(Session& session, const Foreign& memory, Location source) {
  const runtime::Sharing& sharing = sharing_of(session, "CUDA memory", source);
  const std::int64_t bytes = checked_bytes(memory, source);
  if (const auto objection = bytes > 0 ? sharing.objection_to(memory.data, bytes) : std::nullopt) {
    fail(ErrorKind::usage, source,
         fmt::format("{} cannot use the {} bytes at {} as CUDA memory: {}", session.info().id, bytes, memory.data,
                     *objection));
  }
  return session.pool()->borrow(memory.data, bytes, memory.owner);
}

Values wrap_foreign(const Context* context, const Foreign& memory, Location source) {
  const std::int64_t bytes = checked_bytes(memory, source);
  runtime::StoragePtr storage;
  if (memory.on_cuda) {
    Session& session = *session_of(context != nullptr ? *context : default_context());
    storage = std::make_shared<runtime::Storage>(borrow_cuda(session, memory, source), bytes, nullptr);
  } else {
    storage = std::make_shared<runtime::Storage>(memory.data, bytes, memory.owner);
  }
  if (memory.is_read_only) storage->mark_as_read_only();
  return hold({{memory.type, memory.shape, std::move(storage)}});
}

runtime::Sharing* gpu_of(const runtime::Storage& storage) {
  return storage.home() ? storage.home()->pool().device().sharing() : nullptr;
}

const void* cuda_address(const Value& value, std::optional<CudaStream> stream, Location source) {
  runtime::Storage& storage = storage_of(value);
  storage.check();
  if (storage.blocks())
    fail(ErrorKind::usage, source, "cuda_pointer of an array that is split among ranks. Take its keel::mpi::part.");
  if (gpu_of(storage) == nullptr) {
    fail(ErrorKind::usage, source,
         "cuda_pointer of an array that is not on a CUDA GPU. Pass it to `run` on a cuda context, and use the result.");
  }
  storage.home()->hand_out(stream);
  return std::bit_cast<const void*>(storage.home()->address());
}

}  // namespace detail

CudaStream cuda_stream(const Context& context, detail::Location source) {
  detail::runtime::Sharing& sharing = detail::sharing_of(*detail::session_of(context), "cuda_stream", source);
  sharing.set_named(true);
  return sharing.stream();
}

}  // namespace keel
