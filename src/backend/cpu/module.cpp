#include "backend/cpu/module.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "backend/cpu/temporary_folder.hpp"
#include "support/private_files.hpp"
#include "support/shared_library.hpp"
#include "support/threads.hpp"

namespace keel::detail::cpu {
namespace {

/// The loader takes two libraries with one path for the same, and descriptors are reused. So each path spells out a
/// number of its own, in steps that lead nowhere.
std::string unique_path(const Descriptor& file) {
  static std::atomic<std::uint64_t> count = 0;
  std::string path = "/proc/self/fd";
  for (std::uint64_t number = ++count; number > 0; number /= 2) path += number % 2 == 0 ? "//" : "/.";
  return path + "/" + std::to_string(file.number());
}

SharedLibrary open_library(const std::string& binary) {
  try {
    const Descriptor file(memfd_create("keel-kernel", MFD_CLOEXEC));
    file.write(binary);
    return SharedLibrary(unique_path(file));
  } catch (const std::exception&) {
    // Some systems have no /proc, or run nothing from memory. If the library is at fault, it will fail again.
  }
  return SharedLibrary(TemporaryFolder().write("kernel.so", binary));
}

class Entry final : public runtime::Entry {
 public:
  Entry(const SharedLibrary& library, const std::string& name, int threads) : threads_(threads) {
    library.bind(function_, name);
  }

  [[nodiscard]] int max_threads() const override { return 1; }

  void launch(const runtime::LaunchShape& shape, std::span<const runtime::Parameter> parameters) override {
    words_.resize(parameters.size());
    std::ranges::transform(parameters, words_.begin(), &runtime::Parameter::word);
    run_tasks(shape.groups, threads_, shape.one_by_one ? 1 : long_batch,
              [&](std::int64_t task) { function_(words_.data(), task); });
  }

 private:
  void (*function_)(const ir::Word* words, std::int64_t task) = nullptr;
  int threads_;
  std::vector<ir::Word> words_;
};

class Module final : public runtime::Module {
 public:
  Module(const std::string& binary, int threads) : library_(open_library(binary)), threads_(threads) {}

  std::unique_ptr<runtime::Entry> entry(const std::string& name) override {
    return std::make_unique<Entry>(library_, name, threads_);
  }

 private:
  SharedLibrary library_;
  int threads_;
};

}  // namespace

std::unique_ptr<runtime::Module> load_module(const std::string& binary, int threads) {
  return std::make_unique<Module>(binary, threads);
}

}  // namespace keel::detail::cpu
