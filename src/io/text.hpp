// What the readers of text formats share.
#pragma once

#include <string>
#include <string_view>

namespace keel::detail {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// Text from a file, made short and printable for a message.
std::string quote(std::string_view text);

}  // namespace keel::detail
