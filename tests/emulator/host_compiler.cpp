#include "emulator/host_compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "keel/error.hpp"

namespace keel::test::emulator {
namespace {

constexpr const char* builtins =
#include "builtins.inc"
    ;

class ScratchFolder {
 public:
  ScratchFolder() {
    if (mkdtemp(path_.data()) == nullptr) throw DeviceError("cannot make " + path_);
  }

  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string path_of(const std::string& name) const { return path_ + "/" + name; }

  std::string write(const std::string& name, const std::string& bytes) const {
    if (!(std::ofstream(path_of(name), std::ios::binary) << bytes << std::flush)) {
      throw DeviceError("cannot write " + path_of(name));
    }
    return path_of(name);
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(path_of(name), std::ios::binary).rdbuf();
    return bytes.str();
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "keel-emulator-XXXXXX";
};

std::vector<std::string> command(const std::string& input, const std::string& output) {
  // clang-format off
  return {KEEL_HOST_COMPILER, "-std=c++17", "-O0", "-w", "-pipe", "-ffp-contract=off", "-fPIC", "-fvisibility=hidden",
          "-shared", "-nostdlib", input, "-o", output, "-lm", "-lc", "-lgcc"};
  // clang-format on
}

bool succeeds(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> owner(
      &actions, posix_spawn_file_actions_destroy);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  if (posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ) != 0) {
    throw DeviceError("cannot start " + words[0]);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

std::string host_compiler_identity() {
  std::string identity = __VERSION__;
  for (const std::string& word : command("", "")) identity += " " + word;
  return identity + builtins;
}

std::string compile_for_host(const std::string& source) {
  const ScratchFolder folder;
  const std::string input = folder.write("kernel.cpp", builtins + ("#line 1\n" + source));
  if (!succeeds(command(input, folder.path_of("kernel.so")), folder.path_of("log"))) {
    throw DeviceError("the emulator could not compile a kernel:\n" + folder.read("log"));
  }
  return folder.read("kernel.so");
}

detail::SharedLibrary load_library(const std::string& binary) {
  return detail::SharedLibrary(ScratchFolder().write("kernel.so", binary));
}

}  // namespace keel::test::emulator
