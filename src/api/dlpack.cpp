// DLPack tensors, in and out. Only their descriptions are translated here.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "api/export.hpp"
#include "api/session.hpp"
#include "support/dlpack.hpp"

namespace keel::detail {
namespace {

constexpr std::array exchanged_types{Type::boolean, Type::i8,  Type::i16, Type::i32,  Type::i64, Type::u8, Type::u16,
                                     Type::u32,     Type::u64, Type::f16, Type::bf16, Type::f32, Type::f64};

DLDataType dlpack_type(Type type) {
  std::uint8_t code = dlpack::bool_code;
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

template <class Managed>
Managed* make_tensor(const Value& value, const Export& exported) {
  struct Holder {
    Owner elements;
    std::vector<std::int64_t> shape, strides = row_major_strides(shape);
    Managed managed{};
  };
  auto* const holder = new Holder{exported.elements, stored_shape(value)};
  holder->managed.dl_tensor = {const_cast<void*>(exported.elements.get()),
                               {exported.cuda_device ? kDLCUDA : kDLCPU, exported.cuda_device.value_or(0)},
                               static_cast<int>(holder->shape.size()),
                               dlpack_type(value.term()->types[value.result()]),
                               holder->shape.data(),
                               holder->strides.data(),
                               0};
  holder->managed.manager_ctx = holder;
  holder->managed.deleter = [](Managed* self) { delete static_cast<Holder*>(self->manager_ctx); };
  return &holder->managed;
}

template <class Managed>
Owner own(Managed* tensor) {
  return std::shared_ptr<Managed>(tensor, [](Managed* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
}

Foreign memory_of(const DLTensor& given, Owner owner, Location source) {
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

}  // namespace

Foreign import_tensor(AnyTensor tensor, Location source) {
  if (tensor.unversioned != nullptr) return memory_of(tensor.unversioned->dl_tensor, own(tensor.unversioned), source);
  if (tensor.versioned == nullptr) refuse(source, "the pointer to it is null");
  Owner owner = own(tensor.versioned);  // Every version has its deleter in the same place.
  if (const auto [major, minor] = tensor.versioned->version; major != dlpack::major_version)
    refuse(source, fmt::format("its version is {}.{}, and Keel reads version {}", major, minor, dlpack::major_version));
  Foreign memory = memory_of(tensor.versioned->dl_tensor, std::move(owner), source);
  memory.is_read_only = (tensor.versioned->flags & dlpack::read_only_flag) != 0;
  return memory;
}

Foreign import_tensor(AnyTensor tensor, Type type, std::size_t rank, Location source) {
  Foreign memory = import_tensor(tensor, source);
  if (memory.type != type) {
    refuse(source, fmt::format("its dtype is {}, and {} was asked for", describe(dlpack_type(memory.type)),
                               describe(dlpack_type(type))));
  }
  if (memory.shape.size() != rank)
    refuse(source, fmt::format("its rank is {}, and {} was asked for", memory.shape.size(), rank));
  return memory;
}

DLManagedTensor* export_tensor(const Value& value, const DlpackOptions& options) {
  return make_tensor<DLManagedTensor>(value, export_elements(value, options, false, {}));
}

DLManagedTensorVersioned* export_versioned_tensor(const Value& value, const DlpackOptions& options, Location source) {
  const Export exported = export_elements(value, options, true, source);
  auto* const tensor = make_tensor<DLManagedTensorVersioned>(value, exported);
  tensor->version = {dlpack::major_version, 0};
  tensor->flags =
      (exported.is_read_only ? dlpack::read_only_flag : 0) | (exported.is_copy ? dlpack::is_copied_flag : 0);
  return tensor;
}

}  // namespace keel::detail
