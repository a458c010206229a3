#include "backend/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/forks.hpp"
#include "support/log.hpp"
#include "support/shared_library.hpp"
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

/// Has either devices, in the order of their numbers, or one absence.
Survey survey_of(const Named& named) try {
  if (!named.backend) throw NotInstalled("this build of Keel lacks that back end");
  // Drivers load under the guards of statics, on which a child that is forked meanwhile would wait for ever.
  static Mutex loading;
  const std::scoped_lock lock(loading);
  Survey found;
  for (DeviceInfo& info : named.backend->list()) {
    const auto missing = named.backend->missing_features;
    found.present.push_back({std::move(info), missing != nullptr ? missing(found.present.size()) : ""});
  }
  if (found.present.empty()) throw NotInstalled("its driver finds no device");
  return found;
} catch (const DeviceError& error) {
  return {{}, {{named.name, error.what(), dynamic_cast<const NotInstalled*>(&error) == nullptr}}};
}

/// Best first. A context that names no device takes one of the first two.
enum class Grade : std::uint8_t { gpu, cpu, limited_gpu, other };

Grade grade_of(const Present& device) {
  if (device.info.is_gpu) return device.missing_features.empty() ? Grade::gpu : Grade::limited_gpu;
  return device.info.backend == "cpu" ? Grade::cpu : Grade::other;
}

Grade best_grade(const std::vector<Present>& present) { return grade_of(std::ranges::min(present, {}, grade_of)); }

Opened open(const Named& named, const std::vector<Present>& present, std::size_t number, const Config& config) {
  return {present[number].info, named.backend->open != nullptr ? named.backend->open(number, config) : nullptr};
}

/// Of the best devices that are present, the number of the one whose turn it is.
std::size_t in_turn(const std::vector<Present>& present, std::size_t turn) {
  const Grade best = best_grade(present);
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; number < present.size(); ++number) {
    if (grade_of(present[number]) == best) numbers.push_back(number);
  }
  return numbers[turn % numbers.size()];
}

Opened open_interpreter(const Absent& cpu) {
  warn_once(
      fmt::format("running on the reference interpreter, which is slow, as there is no cpu device: {}", cpu.reason));
  return {list_interpreter()[0], nullptr};
}

Opened open_best(const Config& config, std::size_t turn) {
  for (const Named& named : backends()) {
    const auto [present, absent] = survey_of(named);
    if (absent.empty()) {
      if (best_grade(present) <= Grade::cpu) return open(named, present, in_turn(present, turn), config);
    } else if (named.name == "cpu") {
      return open_interpreter(absent[0]);
    } else if (absent[0].is_broken) {
      warn_once(fmt::format("not using {}: {}", named.name, absent[0].reason));
    }
  }
  fail_internally("the cpu back end has no cpu device");
}

}  // namespace

Survey survey() {
  Survey all;
  for (const Named& named : backends()) {
    const Survey found = survey_of(named);
    extend(all.present, found.present);
    extend(all.absent, found.absent);
  }
  std::ranges::stable_sort(all.present, {}, grade_of);
  return all;
}

Opened open_device(const Config& config, std::size_t turn) {
  const std::string wanted = normalised(config.device);
  if (wanted.empty()) return open_best(config, turn);

  const std::size_t colon = wanted.find(':');
  const std::string which = colon == std::string::npos ? "" : normalised(wanted.substr(colon + 1));
  const bool by_number = !which.empty() && which.find_first_not_of("0123456789") == std::string::npos;
  std::string why_not = "the back ends are cuda, opencl, cpu and interpreter";
  for (const Named& named : backends()) {
    if (named.name != normalised(wanted.substr(0, colon))) continue;
    const auto [present, absent] = survey_of(named);
    why_not = absent.empty() ? "" : absent[0].reason;
    if (named.name == "cpu" && present.empty()) return open_interpreter(absent[0]);
    if (which.empty() && !present.empty()) return open(named, present, in_turn(present, turn), config);
    // A number that no device has may still be part of a name, as in `cuda:4090`.
    auto found = std::ranges::find(present, fmt::format("{}:{}", named.name, which),
                                   [](const Present& device) { return device.info.id; });
    if (found == present.end() && (!by_number || which.size() > 2)) {
      found = std::ranges::find_if(present, [&](const Present& device) {
        return normalised(device.info.name).find(which) != std::string::npos;
      });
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
  return detail::collect(detail::backend::survey().present, &detail::backend::Present::info);
}
