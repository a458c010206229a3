// A binary Futhark value: 'b', the version, the rank, four characters of type name, a little-endian u64 for each
// extent, and the elements. Nothing is allocated for the elements until they are known to be in the file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "io/futhark.hpp"

namespace keel::detail::futhark {

LoadedArray read_binary(std::string_view content, std::size_t& position, Type type, std::size_t rank) {
  const std::size_t start = position;
  const auto take_header = [&](std::size_t count) {
    if (content.size() - position < count) throw Fault{start, "the file ends inside the header"};
    position += count;
    return content.substr(position - count, count);
  };

  const int version = static_cast<unsigned char>(take_header(2)[1]);
  if (version != 2) throw Fault{start, fmt::format("the format has version {}, and only 2 is known", version)};
  const std::size_t stored_rank = static_cast<unsigned char>(take_header(1)[0]);
  const std::string_view name = take_header(4);
  const auto stored = type_named(name.substr(std::min(name.find_first_not_of(' '), name.size())));
  if (!stored) throw Fault{start, fmt::format("{} is not an element type", quote(name))};
  check_rank(stored_rank, rank, start);
  check_type(*stored, type, start);

  LoadedArray array{.type = type, .shape = std::vector<std::int64_t>(rank)};
  for (std::int64_t& extent : array.shape) std::memcpy(&extent, take_header(sizeof extent).data(), sizeof extent);

  const auto count = static_cast<std::size_t>(element_count(array.shape, start));
  const auto size = static_cast<std::size_t>(size_of(*stored));
  const std::size_t left = content.size() - position;
  if (count > left / size) {
    throw Fault{start, fmt::format("the header claims {} of shape [{}], but only {} bytes follow", ir::name_of(*stored),
                                   fmt::join(array.shape, ", "), left)};
  }
  array.elements.resize(count * static_cast<std::size_t>(size_of(type)));
  convert({*stored, content.data() + position, size_of(*stored)}, {type, array.elements.data(), size_of(type)},
          static_cast<std::int64_t>(count));
  position += count * size;
  return array;
}

}  // namespace keel::detail::futhark
