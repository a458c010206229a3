// The results, as a table that grows while the rows run, and as JSON.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "harness/measure.hpp"

namespace keel::bench {

class Report {
 public:
  /// Prints the head of the table.
  Report(DeviceInfo device, int log2_size, double copy_bandwidth);

  /// Prints a line for each peer.
  void add(const Row& row, const Measurement& measurement);

  void print_summary(const std::map<std::string, std::string>& versions) const;
  void save_json(const std::filesystem::path& path, const std::map<std::string, std::string>& versions) const;
  [[nodiscard]] bool has_errors() const;

 private:
  [[nodiscard]] std::optional<double> copy_share(const Row& row, const Measurement& measurement) const;
  void print_means() const;

  DeviceInfo device_;
  int log2_size_;
  double copy_bandwidth_;
  std::vector<std::pair<Row, Measurement>> lines_;
};

}  // namespace keel::bench
