// Saved programs. docs/saved.md has the layout of a file, and program_json.cpp the names in it.
#pragma once

#include <filesystem>
#include <vector>

#include "keel/detail/signature.hpp"
#include "runtime/execute/executor.hpp"

namespace keel::detail {

/// A program apart from any device.
struct Definition {
  Signature signature;

  /// Its parameters are the extents and then the fields of each of the signature's, and after those the captured.
  ir::Graph graph;
  std::vector<runtime::Argument> captured;
  /// Of a loaded program: the graph as the file has it, without the checks that loading adds.
  std::optional<ir::Graph> as_saved{};
};

void write_program(const std::filesystem::path& path, const Definition& definition);

/// A file that is not that of a well-formed, well-typed program is a `FormatError`.
Definition read_program(const std::filesystem::path& path);

/// Throws the `FormatError` for a fault that was found in a file's program.
[[noreturn]] void refuse_program(const std::filesystem::path& path, const Bug& fault);

}  // namespace keel::detail
