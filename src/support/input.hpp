// Bytes to be read in order: those of a file, which zlib unpacks if it is gzipped, or of a member of an archive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace keel::detail {

/// Throws the `FormatError` "`name`: `cause`".
[[noreturn]] void fail_in(std::string_view name, std::string_view cause);

/// What `errno` says.
std::string system_cause();

/// The line, from 1, that has the byte at `position`. Lines end in any of the three ways.
std::int64_t line_at(std::string_view text, std::size_t position);

class Input {
 public:
  static constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  /// Gives the number of bytes read, which is less than `bytes` only at the end. Damage is a `FormatError`.
  std::int64_t read(void* to, std::int64_t bytes);

  /// How many bytes are left, if that is known to be fewer than `bytes`. Call it before allocating for them: a
  /// claim that passes is true, or is small, or is in proportion to the size on disk. If the memory that is `needed`
  /// for them is more than the process may use, it is `OutOfMemory` before much has been unpacked.
  std::optional<std::int64_t> left_if_short_of(std::int64_t bytes, double needed);

  /// What is left, or its first `most` bytes. More than the memory holds is `OutOfMemory`, and more than a file of its
  /// size may unpack to is a `FormatError`.
  std::string read_rest(std::int64_t most = unbounded);

  /// Leaves out up to that many bytes, and gives their number. It reads them only if it cannot seek.
  std::int64_t skip(std::int64_t bytes);

  /// Reads to the end, which is where a packed stream has its checksum. More than a file of its size may unpack to
  /// is a `FormatError`.
  void finish();

  [[noreturn]] void fail(std::string_view cause) const { fail_in(name_, cause); }

 protected:
  explicit Input(std::string name) : name_(std::move(name)) {}

  struct Size {
    std::int64_t on_disk;
    std::int64_t at_most;  // Once it is unpacked.
    bool can_rewind = true;
  };

 private:
  virtual Size size() = 0;
  virtual std::int64_t read_some(void* to, std::int64_t bytes) = 0;
  virtual void rewind() = 0;

  /// How many bytes are left, up to `most`. It reads them and rewinds.
  std::int64_t measure(std::int64_t most);

  /// How many bytes it may unpack to, besides those that a header has declared.
  std::int64_t max_unpacked();
  void check_unpacked(std::int64_t bytes);

  /// The capacity for a string that must hold `needed` bytes now, and may come to hold `most`.
  std::int64_t next_capacity(std::int64_t needed, std::int64_t most);
  [[noreturn]] void fail_to_fit() const;

  /// Only for one whose size is known.
  virtual bool seek_ahead(std::int64_t /*bytes*/) { return false; }

  std::string name_;
  std::int64_t position_ = 0;
  std::string ahead_;        // What was taken from a pipe to measure it.
  std::string_view unread_;  // The end of `ahead_`.
};

std::unique_ptr<Input> open_file(const std::filesystem::path& path);

/// A whole file in memory.
std::string read_file(const std::filesystem::path& path);

/// Whether it is a regular file that is not gzipped, so that other code can seek in it.
bool is_plain_file(const std::filesystem::path& path);

}  // namespace keel::detail
