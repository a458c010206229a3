// Sharing memory with other code, without copies: wrapping the caller's, handing out Keel's, and DLPack.
//
// docs/interop.md has the rules of ownership and ordering. `run_into` is with `run`, in context.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "keel/context.hpp"
#include "keel/memory.hpp"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace keel {

/// When an exported tensor is a copy of the array's elements.
enum class DlpackCopy : std::uint8_t {
  if_needed,  // If anything but the array holds them, or they are not where the tensor must be.
  always,
  never,  // A copy that is needed is a `UsageError`.
};

struct DlpackOptions {
  /// On CUDA, the elements are ready for work on this stream or, with none given, for any.
  std::optional<CudaStream> stream{};
  DlpackCopy copy = DlpackCopy::if_needed;

  /// Gives a tensor on the host even if the array is on a GPU.
  bool on_host = false;
};

namespace detail {

/// A DLPack tensor in either form.
struct AnyTensor {
  // NOLINTBEGIN(google-explicit-constructor): an argument type
  AnyTensor(DLManagedTensor* tensor) : unversioned(tensor) {}
  AnyTensor(DLManagedTensorVersioned* tensor) : versioned(tensor) {}
  AnyTensor(std::nullptr_t) {}
  // NOLINTEND(google-explicit-constructor)

  DLManagedTensor* unversioned = nullptr;
  DLManagedTensorVersioned* versioned = nullptr;
};

/// A null `context` stands for the default one, which host memory does not need.
Values wrap_foreign(const Context* context, const Foreign& memory, Location source);

/// With no `stream`, it waits on the host.
const void* cuda_address(const Value& value, std::optional<CudaStream> stream, Location source);

/// `value` is the array's own. A copy of it would count as another holder of the elements.
DLManagedTensor* export_tensor(const Value& value, const DlpackOptions& options);
DLManagedTensorVersioned* export_versioned_tensor(const Value& value, const DlpackOptions& options, Location source);

/// A tensor of any type and rank that Keel has, or of just these. Both take the tensor over, even if they throw.
Foreign import_tensor(AnyTensor tensor, Location source);
Foreign import_tensor(AnyTensor tensor, Type type, std::size_t rank, Location source);

template <class T, std::size_t R>
const Value& only_field(const Array<T, R>& array) {
  static_assert(Primitive<T>, "keel: compound elements are stored one buffer per field; unzip the array first");
  return fields_of(array)[0];
}

}  // namespace detail

/// An array over the caller's memory. Keel never writes there, and each run or read sees what it holds at that time.
/// CUDA memory that is not on the context's GPU is a `UsageError`.
template <class T, std::size_t R>
auto wrap(const Context& context, const Memory<T, R>& memory, detail::Location source = detail::here()) {
  return detail::Access::make<Array<std::remove_const_t<T>, R>>(
      detail::wrap_foreign(&context, detail::Access::values(memory), source));
}

/// The same on the default context. Host memory serves every context.
template <class T, std::size_t R>
auto wrap(const Memory<T, R>& memory, detail::Location source = detail::here()) {
  return detail::Access::make<Array<std::remove_const_t<T>, R>>(
      detail::wrap_foreign(nullptr, detail::Access::values(memory), source));
}

/// The stream that a context works on. To ask for it is to name it: from then on calls do not wait until they have
/// finished with the caller's CUDA memory, and the caller orders other work by this stream. On any device but `cuda` it
/// is a `UsageError`.
CudaStream cuda_stream(const Context& context = default_context(), detail::Location source = detail::here());

/// Where an array's elements are on its GPU, for as long as the array or a copy of it lives. They are ready for work
/// on `stream`, or with none given for any. Throws what the array's computation met, and a `UsageError` if the array
/// is not on a CUDA GPU.
template <class T, std::size_t R>
const T* cuda_pointer(const Array<T, R>& array, std::optional<CudaStream> stream = {},
                      detail::Location source = detail::here()) {
  return static_cast<const T*>(detail::cuda_address(detail::only_field(array), stream, source));
}

/// The pointer would outlive the array.
template <class T, std::size_t R>
const T* cuda_pointer(const Array<T, R>&& array, std::optional<CudaStream> stream = {}) = delete;

/// A tensor of an array's elements: on its CUDA GPU if it is there, and else on the host. It is ready as
/// `cuda_pointer`'s result is, and lives until its deleter is called. It may be written to. If anything but this array
/// holds the elements, it is a copy. Otherwise it shares them, and the array is live from then on, as a wrapped one is.
template <class T, std::size_t R>
[[nodiscard]] DLManagedTensor* to_dlpack(const Array<T, R>& array, std::optional<CudaStream> stream = {}) {
  return detail::export_tensor(detail::only_field(array), {.stream = stream});
}

/// The same in the form of DLPack 1, whose flags say whether it is a copy and whether it is read-only.
template <class T, std::size_t R>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(const Array<T, R>& array, const DlpackOptions& options = {},
                                                            detail::Location source = detail::here()) {
  return detail::export_versioned_tensor(detail::only_field(array), options, source);
}

/// The elements of a `DLManagedTensor` or `DLManagedTensorVersioned`, with the tensor as their owner: Keel calls its
/// deleter, even if this throws. Another type or rank, gaps between the elements, or a device other than the host or
/// CUDA is a `UsageError`.
template <class T, std::size_t R = 1>
Memory<T, R> dlpack_memory(detail::AnyTensor tensor, detail::Location source = detail::here()) {
  return detail::Access::construct<Memory<T, R>>(
      detail::import_tensor(tensor, detail::field_types<std::remove_const_t<T>>[0], R, source));
}

/// `wrap` of `dlpack_memory`.
template <class T, std::size_t R = 1>
Array<T, R> from_dlpack(const Context& context, detail::AnyTensor tensor, detail::Location source = detail::here()) {
  return keel::wrap(context, dlpack_memory<const T, R>(tensor, source), source);
}

template <class T, std::size_t R = 1>
Array<T, R> from_dlpack(detail::AnyTensor tensor, detail::Location source = detail::here()) {
  return keel::wrap(dlpack_memory<const T, R>(tensor, source), source);
}

}  // namespace keel
