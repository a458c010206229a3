#include "backend/opencl/compiler.hpp"

#include <fmt/format.h>

#include "keel/error.hpp"
#include "support/environment.hpp"

namespace keel::detail::opencl {
namespace {

/// The prelude leaves out the names that a device cannot support, so the log of a kernel that uses one mentions it.
std::string_view missing_feature(const Hardware& hardware, std::string_view log) {
  const auto mentions = [&](std::string_view name) { return log.find(name) != std::string_view::npos; };
  if (!hardware.has_doubles && mentions("f64")) return "doubles (cl_khr_fp64)";
  if (!hardware.has_wide_atomics && (mentions("atomic_i64") || mentions("atomic_u64") || mentions("atomic_f64"))) {
    return "64-bit atomics (cl_khr_int64_base_atomics)";
  }
  return {};
}

}  // namespace

Compiler::Compiler(const Hardware& hardware, cl_context context, const Config& config)
    : hardware_(hardware), context_(context), user_options_(config.opencl_options) {
  // Not -cl-fast-relaxed-math, which would also assume that there is no NaN or infinity.
  if (config.fast_math) options_ += " -DFAST_MATH -cl-mad-enable -cl-denorms-are-zero";
  if (!config.fast_math && hardware.rounds_division) options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
  if (!hardware.info.is_gpu) options_ += " -DNO_GPU";
  if (!hardware.has_doubles) options_ += " -DNO_DOUBLES";
  if (!hardware.has_wide_atomics) options_ += " -DNO_WIDE_ATOMICS";
  if (hardware.has_ptx_atomics) options_ += " -DHAS_PTX_ATOMICS";
  for (const std::string& option : config.opencl_options) options_ += " " + option;
  for (const char* variable : {"AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS",
                               "OCLGRIND_BUILD_OPTIONS", "POCL_EXTRA_BUILD_FLAGS"})
    user_options_.push_back(environment(variable));
}

std::string Compiler::identity() const {
  return fmt::format("{}\n{}\n{}\n{}", hardware_.info.name, hardware_.driver_version, options_,
                     variables_starting({"AMD_OCL_", "CLOVER_", "IGC_", "OCLGRIND_", "POCL_", "RUSTICL_"}));
}

std::string Compiler::compile(const std::string& source) const {
  const char* text = source.c_str();
  const auto program = create("reading a kernel", api().clCreateProgramWithSource, context_, 1, &text, nullptr);
  build(program.get());
  std::string binary(ask<std::size_t>(api().clGetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES), '\0');
  char* place = binary.data();
  check(api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof place, &place, nullptr), "saving a kernel");
  return binary;
}

Owned<cl_program> Compiler::load(const std::string& binary) const {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  auto program =
      create("loading a kernel", api().clCreateProgramWithBinary, context_, 1, &hardware_.id, &size, &bytes, nullptr);
  build(program.get());
  return program;
}

void Compiler::build(cl_program program) const {
  const cl_int status = api().clBuildProgram(program, 1, &hardware_.id, options_.c_str(), nullptr, nullptr);
  if (status == CL_INVALID_BUILD_OPTIONS)
    throw DeviceError(fmt::format("{} refuses the options {}", hardware_.info.name, options_));
  if (status != CL_BUILD_PROGRAM_FAILURE) return check(status, "compiling a kernel");
  const auto log = ask<std::string>(api().clGetProgramBuildInfo, program, hardware_.id, CL_PROGRAM_BUILD_LOG);
  if (const std::string_view feature = missing_feature(hardware_, log); !feature.empty()) {
    throw DeviceError(fmt::format("this program needs {}, which {} lacks", feature, hardware_.info.name));
  }
  throw DeviceError(fmt::format("OpenCL could not compile a kernel:\n{}", log));
}

}  // namespace keel::detail::opencl
