#include "io/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>
#include <utility>

#include "ir/word.hpp"
#include "keel/array.hpp"
#include "runtime/memory/storage.hpp"
#include "support/host_memory.hpp"
#include "trace/library.hpp"

namespace keel::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "little-endian elements are copied as they are");

template <class From, class To>
constexpr bool is_exact = [] {
  using Source = std::numeric_limits<From>;
  using Target = std::numeric_limits<To>;
  return Source::digits <= Target::digits && Source::max_exponent <= Target::max_exponent &&
         (Target::is_signed || !Source::is_signed);
}();

template <class T, bool IsBigEndian>
T load(const char* at) {
  if constexpr (std::same_as<T, bool>) {
    return *at != 0;
  } else {
    using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    Bits bits = 0;
    std::memcpy(&bits, at, sizeof(T));
    if constexpr (IsBigEndian && sizeof(T) == 8) {
      bits = __builtin_bswap64(bits);
    } else if constexpr (IsBigEndian) {
      bits = __builtin_bswap32(bits) >> (32 - 8 * sizeof(T));
    }
    return ir::from_word<T>(bits);
  }
}

template <class From, class To, bool IsBigEndian>
bool convert_as(StridedInput from, StridedOutput to, std::int64_t count) {
  bool is_unchanged = true;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto value = load<From, IsBigEndian>(from.first + i * from.stride);
    const auto converted = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): an i8 is a number
    if constexpr (!is_exact<From, To>) is_unchanged &= converted == value || std::isnan(value);
    std::memcpy(to.first + i * to.stride, &converted, sizeof converted);
  }
  return is_unchanged;
}

template <class From>
void push_number(LoadedArray& array, From value) {
  const ir::Word word = ir::cast_word(type_of<From>, array.type, ir::to_word(value));
  array.elements.insert(array.elements.end(), static_cast<std::size_t>(size_of(array.type)), 0);
  ir::store_word(array.type, array.elements.data() + array.elements.size(), -1, word);
}

}  // namespace

std::optional<Type> sized_type(char letter, std::int64_t size) {
  using enum Type;
  for (const Type type : {i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64}) {
    if (ir::name_of(type)[0] == letter && size_of(type) == size) return type;
  }
  return std::nullopt;
}

bool converts_exactly(Type from, Type to) {
  return ir::visit_type(
      from, [&]<class From>(From) { return ir::visit_type(to, []<class To>(To) { return is_exact<From, To>; }); });
}

std::string lossy_conversion_text(std::string_view from, std::string_view to) {
  return fmt::format("holds {}, which does not convert to {} without loss. Read it as stored, then cast", from, to);
}

std::optional<std::int64_t> checked_product(std::span<const std::int64_t> factors) {
  std::int64_t product = 1;
  for (const std::int64_t factor : factors) {
    if (factor < 0 || __builtin_mul_overflow(product, std::max<std::int64_t>(factor, 1), &product)) return std::nullopt;
  }
  return std::ranges::count(factors, 0) > 0 ? 0 : product;
}

bool convert(const StridedInput& from, const StridedOutput& to, std::int64_t count) {
  return ir::visit_type(from.type, [&]<class From>(From) {
    return ir::visit_type(to.type, [&]<class To>(To) {
      if constexpr (is_exact<From, To> || (std::same_as<From, float> && std::same_as<To, bfloat16>)) {
        return (from.is_big_endian ? convert_as<From, To, true> : convert_as<From, To, false>)(from, to, count);
      } else {
        return false;
      }
    });
  });
}

std::shared_ptr<void> allocate_field(std::int64_t count, Type type) { return allocate_host(count * size_of(type), {}); }

HostField field_to_save(const Value& field) {
  runtime::Storage& storage = *field.term()->as<trace::Stored>()->storage;
  storage.check_can_save();
  return {trace::type_of(field), storage.on_host()};
}

void LoadedArray::push(std::int64_t value) { push_number(*this, value); }
void LoadedArray::push(std::uint64_t value) { push_number(*this, value); }
void LoadedArray::push(double value) { push_number(*this, value); }

Values to_array(LoadedArray array) {
  const std::size_t count = array.elements.size() / static_cast<std::size_t>(size_of(array.type));
  return store(array.shape, count, std::array{array.type}, std::array{share(std::move(array.elements))}, {});
}

}  // namespace keel::detail
