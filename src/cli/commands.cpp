#include "cli/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "api/program.hpp"
#include "cli/values.hpp"
#include "io/signature.hpp"
#include "keel/context.hpp"
#include "support/output.hpp"
#include "support/text.hpp"

namespace keel::detail::cli {
namespace {

bool mentions(std::string_view text, std::string_view part) {
  return normalised(text).find(normalised(part)) != std::string::npos;
}

/// On a platform, a device is named by its id, by a part of its name, or not at all.
std::string device_on(const std::string& platform, const std::string& device) {
  const std::string wanted = normalised(device);
  const std::string part =
      wanted == "opencl" ? "" : wanted.substr(wanted.starts_with("opencl:") ? wanted.find(':') + 1 : 0);
  const bool is_number = to_integer(part).has_value() && part.size() <= 2;
  for (const DeviceInfo& info : devices()) {
    if (!mentions(info.platform, platform)) continue;
    if (is_number ? info.id == "opencl:" + part : mentions(info.name, part)) return info.id;
  }
  throw DeviceError(fmt::format("no OpenCL platform named {} has a device{}. `keel devices` lists those present.",
                                quote(platform), device.empty() ? "" : " " + quote(device)));
}

bool wants_profile(const Request& request) {
  return request.prints_report || !request.report_json.empty() || !request.timeline.empty();
}

Config config_of(const Request& request) {
  Config config = request.config;
  if (!request.platform.empty()) config.device = device_on(request.platform, config.device);
  config.profile = wants_profile(request);
  return config;
}

/// A program, in all processes that run it.
struct Loaded {
  explicit Loaded(const Request& request)
      : team((request.uses_mpi ? with_all_ranks : alone)(config_of(request))), context(team->context()) {
    team->together([&] { program = load_program(context, request.program, nullptr); });
  }

  std::unique_ptr<const Team> team;
  Context context;
  std::shared_ptr<const Program> program;
};

/// With its arguments.
struct Call : Loaded {
  explicit Call(const Request& request) : Loaded(request) {
    check_outputs(program->signature(), request.outputs);
    arguments = program->checked_arguments(read_arguments(*team, program->signature(), request.inputs));
  }

  [[nodiscard]] Values run() const {
    Values results = call_program(*program, arguments);
    context.sync();
    return results;
  }

  [[nodiscard]] double milliseconds() const {
    const auto start = std::chrono::steady_clock::now();
    static_cast<void>(run());
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }

  Values arguments;
};

void give_reports(const Request& request, const Context& context) {
  const auto save = [&](const std::filesystem::path& path, ReportFormat format) {
    if (path.empty()) return;
    const std::string text = context.report(format);
    write_file(path, [&](const Sink& write) { write(text); });
  };
  save(request.report_json, ReportFormat::json);
  save(request.timeline, ReportFormat::timeline);
  if (request.prints_report || session_of(context)->config().profile) fmt::print(stderr, "{}", context.report());
}

}  // namespace

void list_devices(const Request& request) {
  const backend::Survey survey = backend::survey();
  for (const auto& [device, missing] : survey.present) {
    if (!mentions(device.platform, request.platform)) continue;
    fmt::print("{:<14} {}{}{}{}\n", device.id, device.name,
               device.memory_bytes > 0
                   ? fmt::format(", {:.1f} GiB", static_cast<double>(device.memory_bytes) / (1 << 30))
                   : "",
               device.exact_rounding ? "" : ", not IEEE",
               missing.empty() ? "" : fmt::format(", no {}, so used only if asked for", missing));
  }
  // The reasons go to standard error, so that a script that looks for a back end's name finds only its devices.
  std::fflush(stdout);
  for (const backend::Absent& absent : survey.absent)
    fmt::print(stderr, "no {:<11} {}\n", absent.backend, absent.reason);
}

void run(const Request& request) {
  const Call call(request);
  write_results(*call.team, call.program->signature(), call.run(), request.outputs);
  if (call.team->speaks()) give_reports(request, call.context);
}

void bench(const Request& request) {
  const Call call(request);
  const double first = call.milliseconds();
  call.context.clear_profile();
  std::vector<double> times(static_cast<std::size_t>(request.runs));
  std::ranges::generate(times, [&] { return call.milliseconds(); });
  if (!call.team->speaks()) return;
  std::ranges::sort(times);
  const DeviceInfo& device = call.context.device();
  fmt::print("device  {} ({})\nmedian  {:.4f} ms of {} calls, from {:.4f} to {:.4f}\n", device.id, device.name,
             times[times.size() / 2], times.size(), times.front(), times.back());
  fmt::print("first   {:.1f} ms, with compiling and uploading\nmemory  {} bytes at the peak\n", first,
             call.context.stats().peak_bytes);
  give_reports(request, call.context);
}

void tune(const Request& request) {
  if (wants_profile(request)) throw UsageError("the tuner's trials are not profiled; give its file to `keel bench`");
  const Call call(request);
  const Tuning tuning = tune_program(*call.program, request.tuning, call.arguments);
  fmt::print("{}: {} sizes; a call takes {:.4g} ms, and took {:.4g} ms\n", request.tuning.file.string(),
             tuning.sizes.size(), 1e3 * tuning.seconds_after, 1e3 * tuning.seconds_before);
}

void explain(const Request& request) {
  const Loaded loaded(request);
  if (loaded.team->speaks())
    fmt::print("signature: {}\n{}", to_string(loaded.program->signature()), loaded.program->explain());
}

void show_cache(const Request& request) {
  const runtime::DiskCache cache;
  const auto [kernels, bytes] = request.clears ? cache.clear() : cache.contents();
  fmt::print("{}: {}{} kernels, {} bytes; the limit is {}\n", cache.folder().string(), request.clears ? "removed " : "",
             kernels, bytes, cache.limit());
}

void print_sizes(const Request& request) {
  const Context context(config_of(request));
  if (!request.program.empty()) load_program(context, request.program, nullptr);
  for (const SizeInfo& size : context.sizes()) {
    if (!request.program.empty() && !size.in_use) continue;
    const std::optional<std::int64_t> value = size.in_use ? size.in_use : size.requested;
    fmt::print("{:<36}{:<20}{:>9}  {}\n", size.name, size.size_class, value ? std::to_string(*value) : "auto",
               size.meaning);
  }
}

}  // namespace keel::detail::cli
