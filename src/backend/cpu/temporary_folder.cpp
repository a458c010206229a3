// It is made in the first of TMPDIR, /tmp and /dev/shm where no other user can replace it.
#include "backend/cpu/temporary_folder.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "keel/error.hpp"
#include "support/environment.hpp"
#include "support/input.hpp"
#include "support/private_files.hpp"

namespace keel::detail::cpu {

TemporaryFolder::TemporaryFolder() {
  const std::string wanted = environment("TMPDIR");
  std::error_code error;
  for (const std::string_view place : std::array<std::string_view, 3>{wanted, "/tmp", "/dev/shm"}) {
    const std::filesystem::path parent = std::filesystem::canonical(place, error);
    if (error || !keeps_others_out(parent)) continue;
    if (std::string name = parent / "keel-XXXXXX"; mkdtemp(name.data()) != nullptr) {
      path_ = name;
      return;
    }
    error.assign(errno, std::generic_category());
  }
  throw DeviceError(fmt::format("cannot make a folder to compile kernels in: {}. Set TMPDIR to one.",
                                error ? error.message() : "other users could replace it"));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view content) const {
  std::string path = path_of(name);
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  if (!file) throw DeviceError(fmt::format("cannot write {}: {}. Set TMPDIR to another folder.", path, system_cause()));
  return path;
}

}  // namespace keel::detail::cpu
