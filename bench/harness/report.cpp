#include "harness/report.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace keel::bench {
namespace {

using Number = std::optional<double>;

constexpr double mebibyte = 1 << 20;

/// The inputs and results, 2% more, and 32 MiB.
Number memory_limit(const Row& row, const Measurement& measurement) {
  if (!row.has_memory_limit || !measurement.memory) return std::nullopt;
  return 1.02 * static_cast<double>(measurement.memory->data_bytes) + 32 * mebibyte;
}

Number peak_bytes(const Measurement& measurement) {
  return measurement.memory ? Number(measurement.memory->peak_bytes) : std::nullopt;
}

Number if_set(double requirement) { return requirement > 0 ? Number(requirement) : std::nullopt; }

std::string verdict(const Row& row, const Measurement& measurement) {
  const Target& target = row.target;
  const Number limit = memory_limit(row, measurement);
  if (!measurement.error.empty()) return "ERROR";
  const bool is_slow = (measurement.ratio() && *measurement.ratio() < target.ratio) ||
                       (target.seconds > 0 && *measurement.keel_seconds > target.seconds);
  if (limit && *peak_bytes(measurement) > *limit) return is_slow ? "SLOW+MEMORY" : "MEMORY";
  if (is_slow) return "SLOW";
  if (target.ratio > 0 && !measurement.ratio()) return "no peer";
  return target.ratio > 0 || target.seconds > 0 ? "met" : "correct";
}

std::string cell(Number value, double scale, int decimals, const char* unit = "") {
  if (!value) return "-";
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f%s", decimals, *value * scale, unit);
  return text.data();
}

void print_line(const std::array<std::string, 11>& cells) {
  constexpr std::array widths{3, -33, 10, -9, 10, 6, 10, 7, 8, 9, 0};
  for (std::size_t k = 0; k < cells.size(); ++k) std::printf(k == 0 ? "%*s" : "  %*s", widths[k], cells[k].c_str());
  std::printf("\n");
}

nlohmann::ordered_json to_json(Number value) { return value ? nlohmann::ordered_json(*value) : nullptr; }

}  // namespace

Report::Report(DeviceInfo device, int log2_size, double copy_bandwidth)
    : device_(std::move(device)), log2_size_(log2_size), copy_bandwidth_(copy_bandwidth) {
  std::printf("%s (%s), 2^%d elements, copy bandwidth %.1f GB/s. Ratio is peer time / Keel time.\n\n",
              device_.id.c_str(), device_.name.c_str(), log2_size, 1e-9 * copy_bandwidth);
  print_line({"#", "workload", "Keel ms", "peer", "peer ms", "ratio", "required", "of copy", "peak MiB", "limit MiB",
              "verdict"});
}

Number Report::copy_share(const Measurement& measurement) const {
  if (!measurement.memory) return std::nullopt;
  return static_cast<double>(measurement.memory->data_bytes) / *measurement.keel_seconds / copy_bandwidth_;
}

void Report::add(const Row& row, const Measurement& measurement) {
  const Target& target = row.target;
  print_line({row.number, row.name, cell(measurement.keel_seconds, 1e3, 4), name_of(target.peer),
              cell(measurement.peer_seconds, 1e3, 4), cell(measurement.ratio(), 1, 3),
              target.seconds > 0 ? cell(target.seconds, 1e3, 3, " ms") : cell(if_set(target.ratio), 1, 3),
              cell(copy_share(measurement), 100, 0, "%"), cell(peak_bytes(measurement), 1 / mebibyte, 0),
              cell(memory_limit(row, measurement), 1 / mebibyte, 0), verdict(row, measurement)});
  if (!measurement.error.empty()) std::printf("     %s\n", measurement.error.c_str());
  std::fflush(stdout);
  lines_.emplace_back(row, measurement);
}

void Report::print_summary(const std::map<std::string, std::string>& versions) const {
  std::map<std::string, int> counts;
  for (const auto& [row, measurement] : lines_) ++counts[verdict(row, measurement)];
  std::printf("\n%zu rows", lines_.size());
  for (const auto& [name, count] : counts) std::printf(", %d %s", count, name.c_str());
  for (const auto& [name, version] : versions) std::printf("; %s %s", name.c_str(), version.c_str());
  std::printf("\n");
}

void Report::save_json(const std::filesystem::path& path, const std::map<std::string, std::string>& versions) const {
  auto rows = nlohmann::ordered_json::array();
  for (const auto& [row, measurement] : lines_) {
    rows.push_back({{"number", row.number},
                    {"workload", row.name},
                    {"keel_seconds", to_json(measurement.keel_seconds)},
                    {"peer", name_of(row.target.peer)},
                    {"peer_seconds", to_json(measurement.peer_seconds)},
                    {"ratio", to_json(measurement.ratio())},
                    {"required_ratio", to_json(if_set(row.target.ratio))},
                    {"required_seconds", to_json(if_set(row.target.seconds))},
                    {"copy_share", to_json(copy_share(measurement))},
                    {"peak_bytes", to_json(peak_bytes(measurement))},
                    {"limit_bytes", to_json(memory_limit(row, measurement))},
                    {"verdict", verdict(row, measurement)},
                    {"error", measurement.error}});
  }
  const nlohmann::ordered_json all{{"device", device_.id},    {"device_name", device_.name},
                                   {"log2_size", log2_size_}, {"copy_bytes_per_second", copy_bandwidth_},
                                   {"versions", versions},    {"rows", rows}};
  std::ofstream out(path);
  if (!(out << all.dump(2) << '\n').flush()) throw std::runtime_error(path.string() + ": cannot write");
}

bool Report::has_errors() const {
  return std::ranges::any_of(lines_, [](const auto& line) { return !line.second.error.empty(); });
}

}  // namespace keel::bench
