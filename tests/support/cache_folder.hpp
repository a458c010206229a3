// An empty kernel cache, for cases that count compiles or damage entries.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

namespace keel::test {

/// While it lives, new contexts and child processes keep their kernels in a temporary folder.
class CacheFolder {
 public:
  CacheFolder() {
    std::string name = std::filesystem::temp_directory_path() / "keel-cache-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    path_ = name;
    if (const char* before = std::getenv(variable)) before_ = before;
    setenv(variable, name.c_str(), 1);
  }

  CacheFolder(const CacheFolder&) = delete;
  CacheFolder& operator=(const CacheFolder&) = delete;

  ~CacheFolder() {
    if (before_) {
      setenv(variable, before_->c_str(), 1);
    } else {
      unsetenv(variable);
    }
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  static constexpr const char* variable = "KEEL_CACHE_DIR";

  std::filesystem::path path_;
  std::optional<std::string> before_;
};

}  // namespace keel::test
