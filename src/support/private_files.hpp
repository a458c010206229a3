// Files that no other user can change. Code is loaded from no others.
//
// A file is judged once it is open, and is then used through that descriptor. So whoever can write to a folder above it
// cannot swap it for another in between.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace keel::detail {

/// An open file or folder. Calls that fail throw `std::system_error`.
class Descriptor {
 public:
  /// Owns what a system call has returned, which may be its -1.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] struct stat status() const;

  /// Whether it is open, and only this user or root can write to it.
  [[nodiscard]] bool is_private() const;

  /// Both begin at the start of the file.
  [[nodiscard]] std::string read(std::size_t max_bytes) const;
  void write(std::string_view bytes) const;

 private:
  int number_;
};

/// Throws the `std::system_error` of `errno`, unless a system call has `succeeded`.
void check_system_call(bool succeeded);

/// Whether it is there, and only this user or root can write to it.
bool is_private(const std::filesystem::path& path);

/// Whether a private folder in `parent`, a path without links, stays at its path whatever other users do. That matters
/// where another program is given the path.
bool keeps_others_out(const std::filesystem::path& parent);

/// Makes it, and the parents that it lacks, for this user alone. Leaves one that is there as it is.
void make_private_folder(const std::filesystem::path& folder, std::error_code& error);

}  // namespace keel::detail
