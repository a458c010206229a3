#include "support/compiler_inputs.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "support/text.hpp"

namespace keel::detail {
namespace {

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool has_include(std::string_view source) {
  if (contains(source, "__has_include")) return true;
  for (std::size_t sign = source.find('#'); sign != std::string_view::npos; sign = source.find('#', sign + 1)) {
    const std::string_view directive = trimmed(source.substr(sign + 1));
    if (directive.starts_with("include") || directive.starts_with("import") || directive.starts_with("embed"))
      return true;
  }
  return false;
}

/// A file may be a word of its own, as in `helper.o` and `@options`, or part of a flag, as in `-specs=my.specs`.
bool may_name_file(std::string_view word) {
  const auto starts_extension = [](char dot, unsigned char next) { return dot == '.' && std::isalpha(next) != 0; };
  const bool is_library = word.starts_with("-l") && word != "-lineinfo";
  return !word.starts_with('-') || is_library || contains(word, "/") || contains(word, "include") ||
         contains(word, "imacros") || std::ranges::adjacent_find(word, starts_extension) != word.end();
}

}  // namespace

bool may_read_files(std::string_view source, const std::vector<std::string>& options) {
  static constexpr std::array<std::string_view, 6> harmless{"-D", "-U", "-I", "-L", "-isystem", "--include-path"};
  std::stringstream words;
  for (std::string option : options) {
    std::ranges::replace(option, ',', ' ');  // As in -Wp,-include,FILE.
    words << option << ' ';
  }
  for (std::string word; words >> word;) {
    if (std::ranges::count(harmless, word) > 0) {
      words >> word;  // Its argument.
    } else if (std::ranges::none_of(harmless, [&](std::string_view flag) { return word.starts_with(flag); })) {
      if (may_name_file(word)) return true;
    }
  }
  return has_include(source);
}

}  // namespace keel::detail
