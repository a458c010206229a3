// A compiled kernel in this process. An entry is `void f(const u64* words, i64 task)`, and a launch's groups are tasks.
#pragma once

#include <memory>
#include <string>

#include "runtime/device.hpp"

namespace keel::detail::cpu {

/// Loads the bytes of a shared library from memory, so that it needs no folder that allows writing or running.
std::unique_ptr<runtime::Module> load_module(const std::string& binary, int threads);

}  // namespace keel::detail::cpu
