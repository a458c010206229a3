// Tuning files: lines of `name=value`, with comments after `#`. The name `format` gives the version, which is 1 if
// absent.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "keel/error.hpp"
#include "keel/tuning.hpp"
#include "support/input.hpp"
#include "support/log.hpp"
#include "support/output.hpp"
#include "support/text.hpp"
#include "tuning/sizes.hpp"

namespace keel {
namespace detail {
namespace {

constexpr std::int64_t version = 2;
constexpr std::int64_t max_bytes = 1 << 20;

/// With `\n` for each kind of line end, and no byte order mark.
std::string read_lines(const std::filesystem::path& path) {
  const std::string bytes = open_file(path)->read_rest(max_bytes + 1);
  if (std::ssize(bytes) > max_bytes) fail_in(path.string(), "a tuning file has at most 1 MiB");
  if (bytes.find('\0') != std::string::npos) fail_in(path.string(), "it is not text in UTF-8 or ASCII");

  std::string text;
  for (std::size_t k = bytes.starts_with(byte_order_mark) ? byte_order_mark.size() : 0; k < bytes.size(); ++k) {
    if (bytes[k] != '\r' || bytes[k + 1] != '\n') text += bytes[k] == '\r' ? '\n' : bytes[k];
  }
  return text;
}

/// The sizes of format 1 that later formats lack, each with the one that took its place, if any did. A size that the
/// file also gives by its new name keeps that value.
constexpr auto replaced_sizes = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"siblings.group_size", "permute_private.group_size"},
     {"siblings.num_groups", "permute_private.num_groups"},
     {"siblings.register_tile_size", "permute_private.register_tile_size"},
     {"siblings.shared_memory", "permute_private.shared_memory"},
     {"rows.group_size", ""},
     {"rows.register_tile_size", ""},
     {"long_rows.group_size", ""},
     {"long_rows.register_tile_size", ""},
     {"long_rows.least_count", ""},
     {"cpu_rows.least_length", ""},
     {"cpu_rows.most_length", ""}});

tuning::SizeValues migrated(tuning::SizeValues sizes, const std::filesystem::path& path) {
  for (const auto& [name, successor] : replaced_sizes) {
    const auto old = sizes.extract(std::string(name));
    if (old && (successor.empty() || !sizes.try_emplace(std::string(successor), old.mapped()).second))
      warn_once(fmt::format("{}: the size {} has no effect, since its kernel is gone. Tune again to drop it.",
                            path.string(), name));
  }
  return sizes;
}

/// Gives the cause if the line is wrong.
std::optional<std::string> take_setting(std::string_view line, tuning::SizeValues& sizes) {
  const std::size_t sign = line.find('=');
  if (sign == std::string_view::npos) return fmt::format("{} is not of the form name=value", quote(line));
  const std::string name = normalised(line.substr(0, sign));
  const std::string_view text = trimmed(line.substr(sign + 1));
  const std::optional<std::int64_t> value = to_integer(text);
  if (!value) return fmt::format("the value of {} is {}, which is not an integer", quote(name), quote(text));
  if (name == "format") {
    if (*value >= 1 && *value <= version) return std::nullopt;
    return fmt::format("the file has format {}, and this Keel reads formats 1 to {}", *value, version);
  }
  const bool is_replaced =
      std::ranges::count(replaced_sizes, name, &std::pair<std::string_view, std::string_view>::first) > 0;
  if (auto objection = tuning::objection_to_size(name, *value); objection && !(is_replaced && *value >= 0))
    return objection;
  const std::int64_t earlier = sizes.try_emplace(name, *value).first->second;
  if (earlier != *value) return fmt::format("{} is {} here, and {} on an earlier line", name, *value, earlier);
  return std::nullopt;
}

}  // namespace
}  // namespace detail

std::map<std::string, std::int64_t> load_tuning(const std::filesystem::path& path) {
  detail::tuning::SizeValues sizes;
  std::istringstream lines(detail::read_lines(path));
  std::int64_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::string_view setting = detail::trimmed(std::string_view(line).substr(0, line.find('#')));
    if (const auto cause = setting.empty() ? std::nullopt : detail::take_setting(setting, sizes))
      detail::fail_in(fmt::format("{}:{}", path.string(), number), *cause);
  }
  return detail::migrated(std::move(sizes), path);
}

void save_tuning(const std::filesystem::path& path, const std::map<std::string, std::int64_t>& sizes) {
  std::string text = fmt::format("# Sizes for Keel's kernels.\nformat={}\n", detail::version);
  for (const auto& [given, value] : sizes) {
    const std::string name = detail::normalised(given);
    if (const auto objection = detail::tuning::objection_to_size(name, value)) throw UsageError(*objection);
    text += fmt::format("{}={}\n", name, value);
  }
  detail::write_file(path, [&](const detail::Sink& write) { write(text); });
}

}  // namespace keel
