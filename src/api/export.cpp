#include "api/export.hpp"

#include <bit>

#include "api/foreign.hpp"
#include "api/session.hpp"
#include "runtime/ranks/watchdog.hpp"

namespace keel::detail {
namespace {

bool try_to_share(const Value& value, bool can_be_told_read_only) {
  const runtime::StoragePtr& storage = value.term()->as<trace::Stored>()->storage;
  if (storage->is_foreign()) return can_be_told_read_only || !storage->is_read_only();
  return value.term()->references == 1 && runtime::Storage::make_live(storage);
}

runtime::BufferPtr copy_on_device(const runtime::Storage& storage, Location source) {
  runtime::Pool& pool = storage.home()->pool();
  runtime::BufferPtr copy = pool.allocate(storage.bytes(), source);
  runtime::LiveUse use;
  use.add(*storage.home());
  if (storage.bytes() > 0) pool.device().copy(copy->address(), storage.home()->address(), storage.bytes());
  return copy;
}

}  // namespace

Export export_elements(const Value& value, const DlpackOptions& options, bool can_be_told_read_only, Location source) {
  const runtime::Reading reading(source);
  runtime::Storage& storage = storage_of(value);
  storage.check();
  const runtime::Sharing* const gpu = gpu_of(storage);
  const bool leaves_gpu = gpu != nullptr && options.on_host;
  const bool is_copy = options.copy == DlpackCopy::always || leaves_gpu || !try_to_share(value, can_be_told_read_only);
  if (is_copy && options.copy == DlpackCopy::never) {
    fail(ErrorKind::usage, source,
         "cannot export this array without a copy: another array, an expression or a Function holds its elements, or "
         "they are not on the tensor's device. Allow a copy.");
  }
  const bool is_read_only = !is_copy && storage.is_read_only();
  if (gpu == nullptr || leaves_gpu)
    return {is_copy ? storage.copy_to_host() : storage.on_host(), std::nullopt, is_copy, is_read_only};

  const runtime::BufferPtr buffer = is_copy ? copy_on_device(storage, source) : storage.home();
  buffer->hand_out(options.stream);
  return {Owner(buffer, std::bit_cast<const void*>(buffer->address())), gpu->number(), is_copy, is_read_only};
}

}  // namespace keel::detail
