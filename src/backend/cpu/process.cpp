#include "backend/cpu/process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "keel/error.hpp"
#include "support/environment.hpp"
#include "support/private_files.hpp"

namespace keel::detail::cpu {
namespace {

std::string cause(int error) { return std::generic_category().message(error); }

bool is_program(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? std::optional(name) : std::nullopt;
  const std::string path = environment("PATH");
  std::istringstream folders(path.empty() ? "/usr/bin:/bin" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string file = fmt::format("{}/{}", folder, name);
    if (!folder.empty() && is_program(file)) return file;
  }
  return std::nullopt;
}

Finished run_program(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  // Not a pipe, which a child that another thread forks meanwhile would hold open.
  const Descriptor output(memfd_create("keel-output", MFD_CLOEXEC));
  if (!output) throw DeviceError(fmt::format("cannot start {}: {}", command[0], cause(errno)));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw DeviceError(fmt::format("cannot start {}: {}", command[0], cause(error)));

  // A process that ignores SIGCHLD is told no status. It stays 0, and a failure shows in what the program left.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {status == 0, output.read(static_cast<std::size_t>(output.status().st_size))};
}

}  // namespace keel::detail::cpu
