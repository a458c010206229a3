// The text of a Matrix Market file: a banner, a line of sizes, and a line for each entry.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "keel/io.hpp"

namespace keel::detail::matrix_market {

/// Goes through a file's lines, past blank ones and comments. Its errors are `FormatError`s that name the line.
class Lines {
 public:
  explicit Lines(const std::filesystem::path& path);

  /// Moves to the first line that is not blank, where a `%` starts no comment.
  void to_banner();

  /// Moves to the next line that has words. False at the end of the file.
  bool advance();

  /// Fails unless the line has `count` words, which are `meaning`.
  void expect_words(std::size_t count, std::string_view meaning) const;

  [[nodiscard]] std::string_view word(std::size_t k) const { return k < count_ ? words_.at(k) : ""; }

  // These read word `k`.
  void parse(std::size_t k, std::int64_t& value) const;
  void parse(std::size_t k, std::uint64_t& value) const;
  void parse(std::size_t k, double& value) const;

  [[nodiscard]] std::int64_t bytes_left() const { return static_cast<std::int64_t>(content_.size() - position_); }
  [[nodiscard]] std::string_view text() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  bool next_line(bool has_comments);

  std::filesystem::path path_;
  std::string content_;
  std::size_t position_ = 0;
  std::size_t start_ = 0;
  std::array<std::string_view, 5> words_;
  std::size_t count_ = 0;  // It goes on counting when `words_` is full.
};

enum class Field : std::uint8_t { pattern, integer, real, complex };

struct Banner {
  bool is_dense;
  Field field;
  Symmetry symmetry;
};

struct Sizes {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t entries;  // The lines that follow. The rest of the file is long enough for them.
};

Banner read_banner(Lines& lines);
Sizes read_sizes(Lines& lines, const Banner& banner);

}  // namespace keel::detail::matrix_market
