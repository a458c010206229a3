// FutharkReader: picks text or binary by a value's first byte, and gives a fault its path and line.
#include "io/futhark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/file.hpp"
#include "keel/error.hpp"
#include "keel/io.hpp"

namespace keel {
namespace detail::futhark {

std::optional<StoredType> type_named(std::string_view name) {
  using enum StoredType::Kind;
  if (name == "bool") return StoredType{boolean, 1};
  if (name.empty()) return std::nullopt;
  const std::string_view bits = name.substr(1);
  const int size = bits == "8" ? 1 : bits == "16" ? 2 : bits == "32" ? 4 : bits == "64" ? 8 : 0;
  if (name[0] == 'i' && size > 0) return StoredType{signed_integer, size};
  if (name[0] == 'u' && size > 0) return StoredType{unsigned_integer, size};
  if (name[0] == 'f' && size > 1) return StoredType{floating, size};
  return std::nullopt;
}

std::int64_t element_count(std::span<const std::int64_t> shape, std::size_t position) {
  std::int64_t product = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(product, std::max<std::int64_t>(extent, 1), &product)) {
      throw Fault{position, "the extents are too large for any array"};
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : product;
}

void check_type(StoredType found, Type asked, std::size_t position) {
  if (!converts_exactly(found, asked)) throw Fault{position, lossy_conversion_text(found, asked)};
}

void check_rank(std::size_t found, std::size_t asked, std::size_t position) {
  if (found == asked) return;
  const auto describe = [](std::size_t rank) {
    return rank == 0 ? std::string("a scalar") : fmt::format("an array of rank {}", rank);
  };
  throw Fault{position, fmt::format("expected {}, found {}", describe(asked), describe(found))};
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace detail::futhark

FutharkReader::FutharkReader(std::filesystem::path path) : path_(std::move(path)), content_(detail::read_file(path_)) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (content_.starts_with(byte_order_mark)) position_ = byte_order_mark.size();
}

bool FutharkReader::at_end() const { return detail::futhark::skip_blanks(content_, position_) == content_.size(); }

detail::Values FutharkReader::next(detail::Type type, std::size_t rank) {
  namespace futhark = detail::futhark;
  std::size_t position = futhark::skip_blanks(content_, position_);
  const bool is_binary = content_[position] == 'b';
  try {
    auto array = (is_binary ? futhark::read_binary : futhark::read_text)(content_, position, type, rank);
    position_ = position;
    return detail::to_array(std::move(array));
  } catch (const futhark::Fault& fault) {
    if (is_binary) {
      throw FormatError(fmt::format("{}: binary value at byte {}: {}", path_.string(), fault.position, fault.cause));
    }
    const auto line = 1 + std::ranges::count(std::string_view(content_).substr(0, fault.position), '\n');
    throw FormatError(fmt::format("{}:{}: {}", path_.string(), line, fault.cause));
  }
}

}  // namespace keel
