#include "harness/report.hpp"

#include <algorithm>
#include <array>
#include <cmath>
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
  if (row.traffic != Traffic::lean || !measurement.memory) return std::nullopt;
  return 1.02 * static_cast<double>(measurement.memory->data_bytes) + 32 * mebibyte;
}

Number peak_bytes(const Measurement& measurement) {
  return measurement.memory ? Number(measurement.memory->peak_bytes) : std::nullopt;
}

Number if_set(double requirement) { return requirement > 0 ? Number(requirement) : std::nullopt; }

std::string verdict(const Row& row, const Measurement& measurement) {
  if (!measurement.errors.empty()) return "ERROR";
  bool is_required = row.most_seconds > 0, lacks_peer = false;
  bool is_slow = is_required && *measurement.keel_seconds > row.most_seconds;
  for (std::size_t k = 0; k < row.targets.size(); ++k) {
    const Comparison& comparison = measurement.comparisons[k];
    if (row.targets[k].ratio == 0) continue;
    is_required = true;
    is_slow = is_slow || (comparison.ratio && *comparison.ratio < row.targets[k].ratio);
    lacks_peer =
        lacks_peer || std::ranges::any_of(comparison.peers, [](const PeerTime& peer) { return !peer.seconds; });
  }
  const Number limit = memory_limit(row, measurement);
  if (limit && *peak_bytes(measurement) > *limit) return is_slow ? "SLOW+MEMORY" : "MEMORY";
  if (is_slow) return "SLOW";
  if (lacks_peer) return "no peer";
  return is_required ? "met" : "correct";
}

std::string cell(Number value, double scale, int decimals, const char* unit = "") {
  if (!value) return "-";
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f%s", decimals, *value * scale, unit);
  return text.data();
}

using Cells = std::array<std::string, 11>;

void print_line(const Cells& cells) {
  constexpr std::array widths{3, -44, 10, -18, 10, 6, 10, 7, 8, 9, 0};
  for (std::size_t k = 0; k < cells.size(); ++k) std::printf(k == 0 ? "%*s" : "  %*s", widths[k], cells[k].c_str());
  std::printf("\n");
}

/// A line for each peer, with only the peer's cells filled. The required ratio stands beside the one that it binds.
std::vector<Cells> peer_lines(const Row& row, const Measurement& measurement) {
  std::vector<Cells> lines;
  for (std::size_t k = 0; k < row.targets.size(); ++k) {
    const Comparison& comparison = measurement.comparisons[k];
    const auto add = [&](const PeerTime& peer, double required) {
      const Number ratio = peer.seconds ? Number(*peer.seconds / *measurement.keel_seconds) : std::nullopt;
      lines.push_back(
          {"", "", "", peer.name, cell(peer.seconds, 1e3, 4), cell(ratio, 1, 3), cell(if_set(required), 1, 3)});
    };
    add(comparison.peers[comparison.fastest], row.targets[k].ratio);
    for (std::size_t p = 0; p < comparison.peers.size(); ++p) {
      if (p != comparison.fastest) add(comparison.peers[p], 0);
    }
  }
  if (lines.empty()) lines.push_back({"", "", "", "-", "-", "-", cell(if_set(row.most_seconds), 1e3, 3, " ms")});
  return lines;
}

nlohmann::ordered_json to_json(Number value) { return value ? nlohmann::ordered_json(*value) : nullptr; }

nlohmann::ordered_json comparisons_json(const Row& row, const Measurement& measurement) {
  auto all = nlohmann::ordered_json::array();
  for (std::size_t k = 0; k < row.targets.size(); ++k) {
    const Target& target = row.targets[k];
    nlohmann::ordered_json seconds, mean;
    for (const PeerTime& peer : measurement.comparisons[k].peers) seconds[peer.name] = to_json(peer.seconds);
    if (target.mean) mean = {{"name", target.mean->name}, {"required_ratio", target.mean->ratio}};
    all.push_back({{"peer_seconds", seconds},
                   {"ratio", to_json(measurement.comparisons[k].ratio)},
                   {"required_ratio", to_json(if_set(target.ratio))},
                   {"mean", mean}});
  }
  return all;
}

}  // namespace

Report::Report(DeviceInfo device, int log2_size, double copy_bandwidth)
    : device_(std::move(device)), log2_size_(log2_size), copy_bandwidth_(copy_bandwidth) {
  std::printf("%s (%s), 2^%d elements, copy bandwidth %.1f GB/s. Ratio is peer time / Keel time.\n\n",
              device_.id.c_str(), device_.name.c_str(), log2_size, 1e-9 * copy_bandwidth);
  print_line({"#", "workload", "Keel ms", "peer", "peer ms", "ratio", "required", "of copy", "peak MiB", "limit MiB",
              "verdict"});
}

Number Report::copy_share(const Row& row, const Measurement& measurement) const {
  if (row.traffic == Traffic::other || !measurement.memory) return std::nullopt;
  return static_cast<double>(measurement.memory->data_bytes) / *measurement.keel_seconds / copy_bandwidth_;
}

void Report::add(const Row& row, const Measurement& measurement) {
  const std::vector<Cells> lines = peer_lines(row, measurement);
  const Cells& first = lines.front();
  print_line({row.number, row.name, cell(measurement.keel_seconds, 1e3, 4), first[3], first[4], first[5], first[6],
              cell(copy_share(row, measurement), 100, 0, "%"), cell(peak_bytes(measurement), 1 / mebibyte, 0),
              cell(memory_limit(row, measurement), 1 / mebibyte, 0), verdict(row, measurement)});
  std::for_each(lines.begin() + 1, lines.end(), print_line);
  for (const std::string& error : measurement.errors) std::printf("     %s\n", error.c_str());
  std::fflush(stdout);
  lines_.emplace_back(row, measurement);
}

void Report::print_means() const {
  struct Group {
    double required = 0, log_sum = 0;
    int measured = 0, rows = 0;
  };
  std::map<std::string, Group> groups;
  for (const auto& [row, measurement] : lines_) {
    for (std::size_t k = 0; k < row.targets.size(); ++k) {
      const std::optional<Mean>& mean = row.targets[k].mean;
      if (!mean) continue;
      const Number ratio = measurement.comparisons[k].ratio;
      Group& group = groups[mean->name];
      group.required = mean->ratio;
      group.log_sum += std::log(ratio.value_or(1));
      group.measured += ratio ? 1 : 0;
      ++group.rows;
    }
  }
  for (const auto& [name, group] : groups) {
    if (group.measured == 0) continue;
    std::printf("Geometric mean, %s: %.3f over %d of %d rows, required %.3f\n", name.c_str(),
                std::exp(group.log_sum / group.measured), group.measured, group.rows, group.required);
  }
}

void Report::print_summary(const std::map<std::string, std::string>& versions) const {
  std::map<std::string, int> counts;
  for (const auto& [row, measurement] : lines_) ++counts[verdict(row, measurement)];
  std::printf("\n%zu rows", lines_.size());
  for (const auto& [name, count] : counts) std::printf(", %d %s", count, name.c_str());
  for (const auto& [name, version] : versions) std::printf("; %s %s", name.c_str(), version.c_str());
  std::printf("\n");
  print_means();
}

void Report::save_json(const std::filesystem::path& path, const std::map<std::string, std::string>& versions) const {
  auto rows = nlohmann::ordered_json::array();
  for (const auto& [row, measurement] : lines_) {
    rows.push_back({{"number", row.number},
                    {"workload", row.name},
                    {"keel_seconds", to_json(measurement.keel_seconds)},
                    {"required_seconds", to_json(if_set(row.most_seconds))},
                    {"comparisons", comparisons_json(row, measurement)},
                    {"copy_share", to_json(copy_share(row, measurement))},
                    {"peak_bytes", to_json(peak_bytes(measurement))},
                    {"limit_bytes", to_json(memory_limit(row, measurement))},
                    {"verdict", verdict(row, measurement)},
                    {"errors", measurement.errors}});
  }
  const nlohmann::ordered_json all{{"device", device_.id},    {"device_name", device_.name},
                                   {"log2_size", log2_size_}, {"copy_bytes_per_second", copy_bandwidth_},
                                   {"versions", versions},    {"rows", rows}};
  std::ofstream out(path);
  if (!(out << all.dump(2) << '\n').flush()) throw std::runtime_error(path.string() + ": cannot write");
}

bool Report::has_errors() const {
  return std::ranges::any_of(lines_, [](const auto& line) { return !line.second.errors.empty(); });
}

}  // namespace keel::bench
