// FutharkReader: picks text or binary by a value's first byte, and gives a fault its path and line.
#include "io/futhark.hpp"

#include <fmt/format.h>

#include <new>
#include <utility>

#include "keel/error.hpp"
#include "keel/io.hpp"
#include "support/input.hpp"

namespace keel {
namespace detail::futhark {

std::optional<Type> type_named(std::string_view name) {
  if (name == "bool") return Type::boolean;
  if (name.empty()) return std::nullopt;
  const std::string_view bits = name.substr(1);
  return sized_type(name[0], bits == "8" ? 1 : bits == "16" ? 2 : bits == "32" ? 4 : bits == "64" ? 8 : 0);
}

std::int64_t element_count(std::span<const std::int64_t> shape, std::size_t position) {
  if (const auto count = checked_product(shape)) return *count;
  throw Fault{position, "the extents are too large for any array: it would have 2^63 elements or more"};
}

void check_type(Type found, Type asked, std::size_t position) {
  if (converts_exactly(found, asked)) return;
  throw Fault{position, "the file " + lossy_conversion_text(ir::name_of(found), ir::name_of(asked))};
}

void check_rank(std::size_t found, std::size_t asked, std::size_t position) {
  if (found == asked) return;
  const auto describe = [](std::size_t rank) {
    return rank == 0 ? std::string("a scalar") : fmt::format("an array of rank {}", rank);
  };
  throw Fault{position, fmt::format("expected {}, found {}", describe(asked), describe(found))};
}

}  // namespace detail::futhark

FutharkReader::FutharkReader(std::filesystem::path path) : path_(std::move(path)), content_(detail::read_file(path_)) {
  if (content_.starts_with(detail::byte_order_mark)) position_ = detail::byte_order_mark.size();
}

bool FutharkReader::at_end() const { return detail::futhark::skip_blanks(content_, position_) == content_.size(); }

detail::Values detail::read_next(FutharkReader& reader, Type type, std::size_t rank) {
  const std::string& content = reader.content_;
  std::size_t position = futhark::skip_blanks(content, reader.position_);
  const bool is_binary = content[position] == 'b';
  try {
    auto array = (is_binary ? futhark::read_binary : futhark::read_text)(content, position, type, rank);
    reader.position_ = position;
    return to_array(std::move(array));
  } catch (const futhark::Fault& fault) {
    if (is_binary) {
      throw FormatError(
          fmt::format("{}: binary value at byte {}: {}", reader.path_.string(), fault.position, fault.cause));
    }
    throw FormatError(fmt::format("{}:{}: {}", reader.path_.string(), line_at(content, fault.position), fault.cause));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(fmt::format("{}: the array does not fit in host memory", reader.path_.string()));
  }
}

}  // namespace keel
