// Kernels as files that a user can read, edit and load back.
//
// A file is named for its entry point and a hash of the generated source, so the same kernel finds it in any process.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runtime/device.hpp"

namespace keel::detail::runtime {

class KernelFiles {
 public:
  /// A folder to load from that is missing, or that others can write to, is a `UsageError`.
  KernelFiles(const Config& config, Device& device);

  /// What the user has supplied for a kernel, if anything.
  struct Replacement {
    std::filesystem::path file;
    std::string content;
    bool is_binary = false;
  };

  /// Dumps the kernel as the settings ask, and looks for a file to take its place.
  [[nodiscard]] std::optional<Replacement> exchange(const std::string& name, const std::string& source) const;

 private:
  Device& device_;
  std::filesystem::path dump_source_, dump_binary_, load_source_, load_binary_;
};

}  // namespace keel::detail::runtime
