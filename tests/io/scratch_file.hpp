// Files with given contents, for the tests of readers and writers.
#pragma once

#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "keel/error.hpp"
#include "keel/io.hpp"
#include "support/folder.hpp"

namespace keel::test {

/// A file that lasts as long as this object.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view content = "", const char* extension = ".data") {
    static int count = 0;
    path_ = std::filesystem::temp_directory_path() /
            ("keel-" + std::to_string(getpid()) + "-" + std::to_string(count++) + extension);
    std::ofstream(path_, std::ios::binary) << content;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  [[nodiscard]] std::string content() const { return content_of(path_); }

 private:
  std::filesystem::path path_;
};

inline std::string gzipped(std::string_view content) {
  const ScratchFile file;
  gzFile out = gzopen(file.path().c_str(), "wb");
  gzwrite(out, content.data(), static_cast<unsigned>(content.size()));
  gzclose(out);
  return file.content();
}

inline FutharkReader reader_of(std::string_view content) { return FutharkReader(ScratchFile(content).path()); }

/// The message of the `FormatError` that `action` throws.
std::string format_error(const auto& action) {
  try {
    action();
  } catch (const FormatError& error) {
    return error.what();
  }
  return "no FormatError";
}

/// Why the first value of a Futhark file cannot be read as an `Array<T, R>`.
template <class T, std::size_t R>
std::string refusal(std::string_view content) {
  return format_error([&] { reader_of(content).array<T, R>(); });
}

}  // namespace keel::test
