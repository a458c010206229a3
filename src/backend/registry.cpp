#include "backend/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/log.hpp"
#include "support/text.hpp"

namespace keel::detail::backend {

#ifdef KEEL_HAS_CUDA
Backend cuda_backend();
#endif
#ifdef KEEL_HAS_OPENCL
Backend opencl_backend();
#endif
Backend cpu_backend();

namespace {

struct Named {
  std::string_view name;
  std::optional<Backend> backend{};
};

std::vector<DeviceInfo> list_interpreter() { return {{"interpreter:0", "interpreter", "reference interpreter"}}; }

/// Best first.
std::vector<Named> backends() {
  std::vector<Named> all{{"cuda"}, {"opencl"}, {"cpu"}, {"interpreter", Backend{list_interpreter, nullptr}}};
#ifdef KEEL_HAS_CUDA
  all[0].backend = cuda_backend();
#endif
#ifdef KEEL_HAS_OPENCL
  all[1].backend = opencl_backend();
#endif
  all[2].backend = cpu_backend();
  return all;
}

/// The devices of a back end. If it has none, `why_not` may say why.
std::vector<DeviceInfo> list(const Named& named, std::string& why_not) {
  why_not = named.backend ? "" : "this build of Keel lacks that back end";
  try {
    return named.backend ? named.backend->list() : std::vector<DeviceInfo>{};
  } catch (const DeviceError& error) {
    why_not = error.what();
    return {};
  }
}

Opened open(const Named& named, const std::vector<DeviceInfo>& present, std::size_t number, const Config& config) {
  return {present[number], named.backend->open != nullptr ? named.backend->open(number, config) : nullptr};
}

/// Of the GPUs that are present, or of all devices if none is a GPU, the number of the one whose turn it is.
std::size_t in_turn(const std::vector<DeviceInfo>& present, std::size_t turn) {
  const bool has_gpu = std::ranges::any_of(present, &DeviceInfo::is_gpu);
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; number < present.size(); ++number) {
    if (present[number].is_gpu == has_gpu) numbers.push_back(number);
  }
  return numbers[turn % numbers.size()];
}

Opened open_interpreter(std::string_view why_no_cpu) {
  warn_once(
      fmt::format("running on the reference interpreter, which is slow, as there is no cpu device: {}", why_no_cpu));
  return {list_interpreter()[0], nullptr};
}

Opened open_best(const Config& config, std::size_t turn) {
  std::string why_not;
  for (const Named& named : backends()) {
    const std::vector<DeviceInfo> present = list(named, why_not);
    if (std::ranges::any_of(present, [&](const DeviceInfo& info) { return info.is_gpu || named.name == "cpu"; }))
      return open(named, present, in_turn(present, turn), config);
    if (named.name == "cpu") break;
  }
  return open_interpreter(why_not);
}

}  // namespace

Opened open_device(const Config& config, std::size_t turn) {
  const std::string wanted = normalised(config.device);
  if (wanted.empty()) return open_best(config, turn);

  const std::size_t colon = wanted.find(':');
  const std::string which = colon == std::string::npos ? "" : normalised(wanted.substr(colon + 1));
  const bool by_number = !which.empty() && which.find_first_not_of("0123456789") == std::string::npos;
  std::string why_not = "the back ends are cuda, opencl, cpu and interpreter";
  for (const Named& named : backends()) {
    if (named.name != normalised(wanted.substr(0, colon))) continue;
    const std::vector<DeviceInfo> present = list(named, why_not);
    if (named.name == "cpu" && present.empty()) return open_interpreter(why_not);
    if (which.empty() && !present.empty()) return open(named, present, in_turn(present, turn), config);
    // A number that no device has may still be part of a name, as in `cuda:4090`.
    auto found = std::ranges::find(present, fmt::format("{}:{}", named.name, which), &DeviceInfo::id);
    if (found == present.end() && (!by_number || which.size() > 2)) {
      found = std::ranges::find_if(
          present, [&](const DeviceInfo& info) { return normalised(info.name).find(which) != std::string::npos; });
    }
    if (found != present.end()) return open(named, present, static_cast<std::size_t>(found - present.begin()), config);
  }
  const auto names =
      collect(devices(), [](const DeviceInfo& info) { return fmt::format("{} ({})", info.id, info.name); });
  throw DeviceError(fmt::format("there is no device \"{}\"{}{}. Present: {}", wanted, why_not.empty() ? "" : ": ",
                                why_not, fmt::join(names, ", ")));
}

}  // namespace keel::detail::backend

std::vector<keel::DeviceInfo> keel::devices() {
  std::vector<DeviceInfo> all;
  std::string why_not;
  for (const auto& named : detail::backend::backends()) detail::extend(all, detail::backend::list(named, why_not));
  std::ranges::stable_partition(all, [](const DeviceInfo& info) { return info.is_gpu || info.backend == "cpu"; });
  return all;
}
