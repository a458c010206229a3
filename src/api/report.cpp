#include "api/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "keel/error.hpp"
#include "support/text.hpp"

namespace keel::detail {
namespace {

using Json = nlohmann::ordered_json;
using runtime::Label;
using runtime::Profile;
using Row = std::pair<Label, Profile::Total>;

/// Kernels and then copies, each with the most expensive first.
std::vector<Row> rows_of(const Profile& profile) {
  std::vector<Row> rows(profile.totals.begin(), profile.totals.end());
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return std::pair(row.first.is_copy, -row.second.seconds); });
  return rows;
}

std::string title_of(const Label& label) { return label.source.empty() ? label.name : label.source + " " + label.name; }

std::optional<double> bytes_per_second(const Profile::Total& total) {
  return total.seconds > 0 ? std::optional(static_cast<double>(total.bytes) / total.seconds) : std::nullopt;
}

std::string table(const Report& report) {
  const auto& [compiled, launched, in_use, peak] = report.stats;
  std::string text = fmt::format("{} ({})\n{} kernels compiled, {} launched; {} bytes in use, {} at the peak\n",
                                 report.device.id, report.device.name, compiled, launched, in_use, peak);
  const auto add_line = [&](const auto& runs, const auto& time, const auto& bytes, const auto& speed,
                            const auto& registers, const auto& occupancy, std::string_view title) {
    text += fmt::format("{:>10}", runs);
    if (report.is_timed)
      text += fmt::format("{:>13}{:>16}{:>10}{:>11}{:>11}", time, bytes, speed, registers, occupancy);
    text += fmt::format("  {}\n", printable(title));
  };
  add_line("runs", "total ms", "bytes", "GB/s", "registers", "occupancy",
           report.is_timed ? "kernel or copy" : "kernel");
  for (const auto& [label, total] : rows_of(report.profile)) {
    const std::optional<double> speed = bytes_per_second(total);
    const auto& [registers, occupancy] = total.footprint;
    add_line(total.runs, fmt::format("{:.3f}", 1e3 * total.seconds), total.bytes,
             speed ? fmt::format("{:.1f}", *speed / 1e9) : "-", registers ? std::to_string(*registers) : "-",
             occupancy ? fmt::format("{:.0f}%", 100 * *occupancy) : "-", title_of(label));
  }
  return text;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json totals(const Report& report) {
  Json root{{"device", report.device.id},
            {"device_name", report.device.name},
            {"kernels_compiled", report.stats.kernels_compiled},
            {"kernels_launched", report.stats.kernels_launched},
            {"bytes_in_use", report.stats.bytes_in_use},
            {"peak_bytes", report.stats.peak_bytes},
            {"kernels", Json::array()},
            {"copies", Json::array()}};
  for (const auto& [label, total] : rows_of(report.profile)) {
    Json row{{"name", label.name}, {"runs", total.runs}};
    if (!label.is_copy) row["source"] = label.source;
    if (report.is_timed) {
      row.update(
          {{"seconds", total.seconds}, {"bytes", total.bytes}, {"bytes_per_second", or_null(bytes_per_second(total))}});
    }
    if (report.is_timed && !label.is_copy)
      row.update(
          {{"registers", or_null(total.footprint.registers)}, {"occupancy", or_null(total.footprint.occupancy)}});
    root[label.is_copy ? "copies" : "kernels"].push_back(std::move(row));
  }
  return root;
}

/// Complete events on one track, in microseconds.
Json timeline(const Report& report) {
  if (!report.is_timed) throw UsageError("a timeline needs Config::profile, and a device other than the interpreter");
  Json events = Json::array();
  events.push_back({{"name", "process_name"},
                    {"ph", "M"},
                    {"pid", 1},
                    {"args", {{"name", fmt::format("{} ({})", report.device.id, report.device.name)}}}});
  double free_from = 0;  // Rounding must not make events overlap, or Perfetto takes them for nested.
  for (const Profile::Event& event : report.profile.events) {
    const double start = std::max(1e6 * event.start, free_from);
    free_from = start + 1e6 * event.seconds + 1e-3;
    events.push_back({{"name", title_of(event.label)},
                      {"cat", event.label.is_copy ? "copy" : "kernel"},
                      {"ph", "X"},
                      {"pid", 1},
                      {"tid", 1},
                      {"ts", start},
                      {"dur", 1e6 * event.seconds},
                      {"args", {{"detail", event.detail}}}});
  }
  return {{"traceEvents", std::move(events)}, {"otherData", {{"dropped_events", report.profile.dropped_events}}}};
}

}  // namespace

std::string to_string(const Report& report, ReportFormat format) {
  const auto text = [](const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
  };
  switch (format) {
    case ReportFormat::table: return table(report);
    case ReportFormat::json: return text(totals(report), 2);
    case ReportFormat::timeline: return text(timeline(report), -1);
  }
  throw UsageError(fmt::format("there is no report format {}", static_cast<int>(format)));
}

}  // namespace keel::detail
