// Turns CUDA text into a shared library, by putting builtins.h in front and calling the compiler that built the tests.
#pragma once

#include <string>

#include "support/shared_library.hpp"

namespace keel::test::emulator {

/// The compiler, its options and the text that goes in front.
std::string host_compiler_identity();

/// The bytes of the library. Throws `DeviceError` with the compiler's messages.
std::string compile_for_host(const std::string& source);

/// A copy with variables of its own.
detail::SharedLibrary load_library(const std::string& binary);

}  // namespace keel::test::emulator
