#include "backend/cpu/compiler.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>

#include "backend/cpu/process.hpp"
#include "backend/cpu/temporary_folder.hpp"
#include "keel/error.hpp"
#include "support/environment.hpp"
#include "support/forks.hpp"
#include "support/text.hpp"
#include "support/utility.hpp"

namespace keel::detail::cpu {
namespace {

using Words = std::vector<std::string>;

std::string find_compiler() {
  if (const std::string wanted = environment("KEEL_CXX"); !wanted.empty()) {
    if (const auto path = find_program(wanted)) return *path;
    throw DeviceError(fmt::format("there is no C++ compiler \"{}\", which KEEL_CXX names", wanted));
  }
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (const auto path = find_program(name)) return *path;
  }
  throw DeviceError("there is no C++ compiler on the PATH; install g++ or clang++, or name one in KEEL_CXX");
}

/// Each compiler is asked once in the life of the process.
std::string version_of(const std::string& compiler) {
  // Never destroyed, since a context may be opened by the destructor of a global.
  static auto& known = *new std::map<std::string, std::string>;
  static Mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!known.contains(compiler)) {
    const Finished run = run_program({compiler, "--version"});
    if (!run.succeeded) throw DeviceError(fmt::format("the C++ compiler {} does not run. {}", compiler, run.output));
    known[compiler] = run.output;
  }
  return known[compiler];
}

/// What Linux says of the first processor, under any of these headings.
std::string processor_facts(std::initializer_list<std::string_view> headings) {
  std::ifstream file("/proc/cpuinfo");
  Words facts;
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    if (colon == std::string::npos || std::ranges::count(headings, normalised(line.substr(0, colon))) == 0) continue;
    facts.push_back(line.substr(colon + 2));
  }
  return fmt::format("{}", fmt::join(facts, "\n"));
}

/// Whether glibc's vector library has the function for AVX2. It gained most of them in version 2.35.
bool is_in_libmvec(const std::string& function) {
  // Global, since a compiler that brings an older glibc, as conda's does, cannot link kernels to it.
  static void* const library = dlopen("libmvec.so.1", RTLD_LAZY | RTLD_GLOBAL);
  return library != nullptr && std::ranges::any_of(std::array{"4v", "8v", "4vv", "8vv"}, [&](const char* form) {
           return dlsym(library, fmt::format("_ZGVdN{}_{}", form, function).c_str()) != nullptr;
         });
}

}  // namespace

Compiler::Compiler(const Config& config)
    : command_{find_compiler()}, user_options_(joined(config.cxx_options, Words{environment("CCC_OVERRIDE_OPTIONS")})) {
  const std::string version = version_of(command_[0]);
  is_clang_ = version.find("clang") != std::string::npos;
  extend(command_,
         Words{"-std=c++17", "-O3", "-march=native", config.fast_math ? "-ffp-contract=fast" : "-ffp-contract=off",
               "-fno-math-errno", "-fno-trapping-math", "-fno-exceptions", "-fno-stack-protector",
               "-fvisibility=hidden", "-fPIC", "-shared", "-nostdlib", "-pipe", "-w", "-Wno-narrowing"});
  if (is_clang_ && is_in_libmvec("exp")) command_.emplace_back("-fveclib=libmvec");
  // A second, narrower copy of each loop for its tail costs more to compile than it saves. Partial redundancy
  // elimination carries conditions across branches, in a form that g++ then cannot vectorise. Version 13.3 crashes
  // on AVX-512 if it has put a load in the place of a masked minimum's temporary.
  if (!is_clang_) extend(command_, Words{"--param=vect-epilogues-nomask=0", "-fno-tree-pre", "-fno-tree-ter"});
  // g++ 12 may address a loop's stores from a null base, and then drop the call of that loop as if it must crash.
  if (!is_clang_) command_.emplace_back("-fno-delete-null-pointer-checks");
#ifdef __x86_64__
  // For Intel's cores g++ would use half of each AVX-512 register, which slows work on blocks by a tenth or more.
  if (!is_clang_) command_.emplace_back("-mprefer-vector-width=512");
  // Tuned for AMD's first Zen, g++ 12 takes minutes over a fold of 100 fields, and tuned for the second, seconds.
  if (!is_clang_ && __builtin_cpu_is("znver1")) command_.emplace_back("-mtune=znver2");
#endif
  extend(command_, config.cxx_options);
  identity_ = fmt::format(
      "{}\n{}\n{}\n{}\n{}\n{}", version, build_stamp(command_[0]), fmt::join(command_, "\n"),
      variables_starting({"CCC_OVERRIDE_OPTIONS=", "COMPILER_PATH=", "CPATH=", "CPLUS_INCLUDE_PATH=",
                          "GCC_EXEC_PREFIX=", "LD_RUN_PATH=", "LIBRARY_PATH="}),
      is_in_libmvec("tanh"), processor_facts({"model name", "cpu family", "model", "flags", "cpu part", "features"}));
}

bool Compiler::has_vector_form(const std::string& function) const {
  static constexpr std::array<std::string_view, 10> known_to_clang{"exp",  "expf", "log",  "logf", "sin",
                                                                   "sinf", "cos",  "cosf", "pow",  "powf"};
  return is_in_libmvec(function) && (!is_clang_ || std::ranges::count(known_to_clang, function) > 0);
}

std::string Compiler::compile(const std::string& source) const {
  const TemporaryFolder folder;
  const std::string library = folder.path_of("kernel.so");
  Words command = command_;
  // g++ would otherwise include the first stdc-predef.h on its search path, which a cached kernel must not depend on.
  if (!reads_files(source)) command.emplace_back("-nostdinc");
  const Finished run =
      run_program(joined(command, Words{folder.write("kernel.cpp", source), "-o", library, "-lm", "-lc", "-lgcc"}));
  std::ostringstream bytes;
  if (!run.succeeded || !(bytes << std::ifstream(library, std::ios::binary).rdbuf())) {
    throw DeviceError(fmt::format("{} could not compile a kernel:\n{}", command_[0], run.output.substr(0, 4000)));
  }
  return std::move(bytes).str();
}

std::string processor_name() {
  const std::string name = processor_facts({"model name"});
  return name.empty() ? "processor" : name;
}

}  // namespace keel::detail::cpu
