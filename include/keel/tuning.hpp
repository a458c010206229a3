// Sizes, which are the launch decisions that can be tuned, their files, and what `Function::tune` takes and gives.
//
// docs/tuning.md has the rules.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "keel/tolerance.hpp"

namespace keel {

struct SizeInfo {
  std::string name;

  /// `group_size`, `num_groups`, `tile_size`, `register_tile_size`, `threshold` or `shared_memory`.
  std::string size_class;
  std::string meaning;

  /// What the configuration sets, by this name or by its class. If nothing, Keel chooses for each kernel.
  std::optional<std::int64_t> requested{};

  /// What the latest kernel that has this size got. Nothing if there was none.
  std::optional<std::int64_t> in_use{};
};

/// Reads a file of `name=value` lines, for `Config::sizes`. An unknown name or a bad line is a `FormatError` that says
/// where.
std::map<std::string, std::int64_t> load_tuning(const std::filesystem::path& path);

/// Writes such a file. An unknown name or a negative value is a `UsageError`.
void save_tuning(const std::filesystem::path& path, const std::map<std::string, std::int64_t>& sizes);

struct TuningOptions {
  /// The search starts no trial after this long.
  double seconds = 60;

  /// If set, it gets the best sizes whenever the search finds better ones, and at the end.
  std::filesystem::path file{};

  /// Sizes change how floating folds and scans are bracketed. A trial that differs by more than this is rejected.
  Tolerance tolerance{.relative = 1e-4, .absolute = 1e-6};

  /// Gets a line of text for each trial. If unset, the lines go to standard error.
  std::function<void(const std::string& line)> progress{};
};

struct Tuning {
  /// For `Config::sizes`.
  std::map<std::string, std::int64_t> sizes{};

  /// The time of one call at the start, and with those sizes.
  double seconds_before = 0;
  double seconds_after = 0;

  int trials = 0;

  /// The trials that gave other results or an error.
  int rejected = 0;
};

}  // namespace keel
