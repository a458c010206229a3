// Results that go into the caller's memory: written there by their kernels where that is safe, and else copied.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "api/foreign.hpp"
#include "api/session.hpp"
#include "support/host_memory.hpp"

namespace keel::detail {

Delivery::Delivery(Session& session, std::span<const Foreign> places, Location source)
    : device_uses_host_memory_(session.pool() != nullptr && session.pool()->device().uses_host_memory()),
      source_(source) {
  outputs_.reserve(places.size());
  for (const Foreign& memory : places) {
    if (memory.is_read_only)
      fail(ErrorKind::usage, source, "run_into was given a read-only tensor as a place. Give it a writable one.");
    const std::int64_t bytes = checked_bytes(memory, source);
    for (const Output& other : outputs_) {
      if (overlap(memory.data, bytes, other.memory->data, other.bytes))
        fail(ErrorKind::usage, source, "run_into was given places that overlap each other");
    }
    outputs_.push_back({&memory, bytes, memory.on_cuda ? borrow_cuda(session, memory, source) : nullptr});
    if (memory.on_cuda) live_use_.add(*outputs_.back().buffer);
  }
}

std::vector<runtime::Destination> Delivery::destinations(std::span<const runtime::Argument> arguments) const {
  return collect(outputs_, [&](const Output& place) {
    const bool is_read = std::ranges::any_of(arguments, [&](const runtime::Argument& argument) {
      const auto* storage = std::get_if<runtime::StoragePtr>(&argument);
      return storage != nullptr && overlap(place.memory->data, place.bytes, (*storage)->origin(), (*storage)->bytes());
    });
    if (is_read || !(place.buffer || device_uses_host_memory_)) return runtime::Destination{};
    return runtime::Destination{std::bit_cast<runtime::Address>(place.memory->data), place.bytes};
  });
}

void Delivery::finish(std::span<const runtime::Result> results) const {
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (results[k].shape == outputs_[k].memory->shape) continue;
    fail(ErrorKind::shape, source_,
         fmt::format("run_into cannot put a result of shape [{}] into a place of shape [{}]",
                     fmt::join(results[k].shape, ", "), fmt::join(outputs_[k].memory->shape, ", ")));
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    runtime::Storage& storage = *results[k].storage;
    const Output& place = outputs_[k];
    const bool is_there = place.bytes == 0 || storage.origin() == place.memory->data;
    if (!place.buffer) {
      is_there ? storage.check() : storage.read_all(place.memory->data);
    } else if (!is_there) {
      runtime::Pool& pool = place.buffer->pool();
      std::vector<runtime::RunStatusPtr> left_to_sync;
      pool.device().copy(place.buffer->address(), storage.on_device(pool, left_to_sync)->address(), place.bytes);
    }
  }
}

}  // namespace keel::detail
