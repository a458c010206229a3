// DLPack tensors, in and out. Only their descriptions are translated; the elements stay where they are.
#include <dlpack/dlpack.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>

#include "api/foreign.hpp"
#include "api/session.hpp"
#include "keel/interop.hpp"

namespace keel::detail {
namespace {

constexpr std::uint8_t bool_code = 6;  // kDLBool, which headers before version 0.8 lack.

constexpr std::array exchanged_types{Type::boolean, Type::i8,  Type::i16, Type::i32,  Type::i64, Type::u8, Type::u16,
                                     Type::u32,     Type::u64, Type::f16, Type::bf16, Type::f32, Type::f64};

DLDataType dlpack_type(Type type) {
  std::uint8_t code = bool_code;
  if (is_signed(type)) code = kDLInt;
  if (is_unsigned(type)) code = kDLUInt;
  if (is_floating(type)) code = type == Type::bf16 ? kDLBfloat : kDLFloat;
  return {code, static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

/// As NumPy and PyTorch name it.
std::string describe(DLDataType type) {
  static constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  if (type.code >= kinds.size()) return fmt::format("code {} with {} bits", type.code, type.bits);
  const std::string name = fmt::format("{}{}", kinds.at(type.code), type.bits);
  return type.lanes == 1 ? name : fmt::format("{}x{}", name, type.lanes);
}

/// Counted in elements. They wrap, harmlessly, only where an extent of 0 stands beside huge ones.
std::vector<std::int64_t> row_major_strides(std::span<const std::int64_t> shape) {
  std::vector<std::int64_t> strides(shape.size());
  std::uint64_t stride = 1;
  for (std::size_t k = shape.size(); k-- > 0; stride *= static_cast<std::uint64_t>(shape[k]))
    strides[k] = static_cast<std::int64_t>(stride);
  return strides;
}

[[noreturn]] void refuse(Location source, std::string_view reason) {
  fail(ErrorKind::usage, source, fmt::format("cannot import a DLPack tensor: {}", reason));
}

Type element_type(DLDataType given, Location source) {
  for (const Type type : exchanged_types) {
    const DLDataType known = dlpack_type(type);
    if (known.code == given.code && known.bits == given.bits && given.lanes == 1) return type;
  }
  refuse(source, fmt::format("its dtype is {}, which Keel cannot use where it lies", describe(given)));
}

bool is_on_cuda(DLDevice device, Location source) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return false;
  if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged) return true;
  refuse(source, fmt::format("its device type is {}, which is neither the host nor CUDA",
                             static_cast<int>(device.device_type)));
}

/// No step is ever taken along an axis of extent 1, and producers give it any stride.
void check_strides(std::span<const std::int64_t> shape, std::span<const std::int64_t> strides, Location source) {
  const std::vector<std::int64_t> wanted = row_major_strides(shape);
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (shape[k] == 1 || strides[k] == wanted[k]) continue;
    refuse(source, fmt::format("its strides are [{}], and contiguous rows of shape [{}] have [{}]. Make it contiguous "
                               "first.",
                               fmt::join(strides, ", "), fmt::join(shape, ", "), fmt::join(wanted, ", ")));
  }
}

struct Exported {
  DLManagedTensor managed{};
  Owner elements;
  std::vector<std::int64_t> shape, strides;
};

}  // namespace

Foreign import_tensor(DLManagedTensor* tensor, Location source) {
  if (tensor == nullptr) refuse(source, "the pointer to it is null");
  Owner owner = std::shared_ptr<DLManagedTensor>(tensor, [](DLManagedTensor* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
  const DLTensor& given = tensor->dl_tensor;
  const auto rank = static_cast<std::size_t>(given.ndim);
  if (rank > max_rank) refuse(source, fmt::format("its rank is {}, and an array's is 0 to {}", given.ndim, max_rank));
  if (rank > 0 && given.shape == nullptr) refuse(source, "it has no shape");

  Foreign memory{element_type(given.dtype, source),
                 {given.shape, given.shape + rank},
                 given.data != nullptr ? static_cast<char*>(given.data) + given.byte_offset : nullptr,
                 is_on_cuda(given.device, source),
                 std::move(owner)};
  if (checked_bytes(memory, source) > 0 && given.strides != nullptr)
    check_strides(memory.shape, {given.strides, rank}, source);
  return memory;
}

Foreign import_tensor(DLManagedTensor* tensor, Type type, std::size_t rank, Location source) {
  Foreign memory = import_tensor(tensor, source);
  if (memory.type != type) {
    refuse(source, fmt::format("its dtype is {}, and {} was asked for", describe(dlpack_type(memory.type)),
                               describe(dlpack_type(type))));
  }
  if (memory.shape.size() != rank)
    refuse(source, fmt::format("its rank is {}, and {} was asked for", memory.shape.size(), rank));
  return memory;
}

DLManagedTensor* export_tensor(const Value& value, std::optional<CudaStream> stream) {
  auto exported = std::make_unique<Exported>();
  DLTensor& tensor = exported->managed.dl_tensor;
  if (const runtime::BufferPtr buffer = share_on_cuda(value, stream)) {
    exported->elements = Owner(buffer, std::bit_cast<const void*>(buffer->address()));
    tensor.device = {kDLCUDA, buffer->pool().device().sharing()->number()};
  } else {
    exported->elements = storage_of(value).on_host();
    tensor.device = {kDLCPU, 0};
  }
  exported->shape = stored_shape(value);
  exported->strides = row_major_strides(exported->shape);
  tensor.data = const_cast<void*>(exported->elements.get());
  tensor.ndim = static_cast<int>(exported->shape.size());
  tensor.dtype = dlpack_type(value.term()->types[value.result()]);
  tensor.shape = exported->shape.data();
  tensor.strides = exported->strides.data();
  exported->managed.manager_ctx = exported.get();
  exported->managed.deleter = [](DLManagedTensor* self) { delete static_cast<Exported*>(self->manager_ctx); };
  return &exported.release()->managed;
}

}  // namespace keel::detail
