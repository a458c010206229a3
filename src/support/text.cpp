#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <limits>

#include "keel/error.hpp"

namespace keel::detail {

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string normalised(std::string_view text) {
  std::string result(trimmed(text));
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::int64_t to_bytes(std::string_view name, std::string_view text) {
  const std::string plain = normalised(text);
  const std::size_t end = std::min(plain.find_first_not_of("+-0123456789"), plain.size());
  const std::string_view unit = trimmed(std::string_view(plain).substr(end));
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  const std::string_view rest = unit.substr(power > 0 ? 1 : 0);
  const std::optional<std::int64_t> count = to_integer(plain.substr(0, end));
  if (!count || *count < 0 || *count > std::numeric_limits<std::int64_t>::max() >> 10 * power ||
      !(rest.empty() || rest == (power > 0 ? "ib" : "b"))) {
    throw UsageError(
        fmt::format("{}: {} is not a whole number of bytes, or of KiB, MiB, GiB or TiB", name, quote(text)));
  }
  return *count << 10 * power;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    shown += code < ' ' || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, c);
  }
  return shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace keel::detail
