#include "api/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "keel/error.hpp"
#include "keel/tuning.hpp"
#include "plan/plan.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace keel::detail {
namespace {

template <class F>
void for_each_setting(const F& f) {
  f("device", &Config::device);
  f("fast_math", &Config::fast_math);
  f("deterministic", &Config::deterministic);
  f("strategies", &Config::strategies);
  f("threads", &Config::threads);
  f("sizes", &Config::sizes);
  f("tuning_file", &Config::tuning_file);
  f("memory_limit", &Config::memory_limit);
  f("log", &Config::log);
  f("log_file", &Config::log_file);
  f("debugging", &Config::debugging);
  f("profile", &Config::profile);
  f("dump_ir", &Config::dump_ir);
  f("nvrtc_options", &Config::nvrtc_options);
  f("opencl_options", &Config::opencl_options);
  f("cxx_options", &Config::cxx_options);
  f("dump_source", &Config::dump_source);
  f("dump_binary", &Config::dump_binary);
  f("load_source", &Config::load_source);
  f("load_binary", &Config::load_binary);
}

/// The pieces between separators that are not blank.
std::vector<std::string> pieces(std::string_view text, char separator) {
  std::vector<std::string> found;
  std::istringstream stream{std::string(text)};
  for (std::string piece; std::getline(stream, piece, separator);) {
    if (!trimmed(piece).empty()) found.emplace_back(trimmed(piece));
  }
  return found;
}

/// Reads the text of one setting, which errors call `name`.
class Parser {
 public:
  Parser(std::string_view name, std::string_view text) : name_(name), text_(text) {}

  void into(std::string& value) const { value = text_; }
  void into(std::filesystem::path& value) const { value = text_; }

  void into(bool& value) const {
    constexpr std::array<std::string_view, 8> words{"0", "1", "false", "true", "off", "on", "no", "yes"};
    const auto* const word = std::ranges::find(words, normalised(text_));
    if (word == words.end()) refuse(text_, "1 or 0");
    value = (word - words.begin()) % 2 == 1;
  }

  void into(int& value) const {
    const std::int64_t wide = integer(text_);
    if (!std::in_range<int>(wide)) refuse(text_, "a small integer");
    value = static_cast<int>(wide);
  }

  void into(std::int64_t& value) const { value = to_bytes(name_, text_); }

  void into(std::vector<std::string>& words) const {
    std::istringstream stream{std::string(text_)};
    for (std::string word; stream >> word;) words.push_back(word);
  }

  template <class T>
  void into(std::map<std::string, T>& map) const {
    for (const std::string& pair : pieces(text_, ',')) {
      const std::size_t sign = pair.find('=');
      if (sign == std::string::npos) refuse(pair, "of the form name=value");
      T& value = map[normalised(pair.substr(0, sign))];
      if constexpr (std::is_same_v<T, std::string>) {
        value = pair.substr(sign + 1);
      } else {
        value = integer(pair.substr(sign + 1));
      }
    }
  }

 private:
  [[nodiscard]] std::int64_t integer(std::string_view text) const {
    const std::optional<std::int64_t> value = to_integer(trimmed(text));
    if (!value) refuse(text, "an integer");
    return *value;
  }

  [[noreturn]] void refuse(std::string_view text, std::string_view wanted) const {
    throw UsageError(fmt::format("{}: {} is not {}", name_, quote(text), wanted));
  }

  std::string_view name_, text_;
};

template <class T>
void fill_in(T& value, const T& fallback) {
  if (value == T{}) value = fallback;
}

template <class T>
void fill_in(std::map<std::string, T>& map, const std::map<std::string, T>& fallback) {
  std::map<std::string, T> all = fallback;
  for (const auto& [name, value] : map) all[normalised(name)] = value;
  map = std::move(all);
}

std::string variable_of(std::string_view setting) {
  std::string name = fmt::format("KEEL_{}", setting);
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

std::vector<std::string> checked_passes(const std::vector<std::string>& lists) {
  std::vector<std::string> passes;
  for (const std::string& list : lists) extend(passes, pieces(normalised(list), ','));
  for (const std::string& pass : passes) {
    if (pass == "all" || std::ranges::count(plan::pass_names, pass) > 0) continue;
    throw UsageError(fmt::format("dump_ir: there is no pass named {}; there are {}, or all", quote(pass),
                                 fmt::join(plan::pass_names, ", ")));
  }
  return std::ranges::count(passes, "all") > 0
             ? std::vector<std::string>(plan::pass_names.begin(), plan::pass_names.end())
             : passes;
}

}  // namespace

void set_from_text(Config& config, std::string_view name, std::string_view text) {
  std::vector<std::string_view> known;
  for_each_setting([&](std::string_view setting, auto member) {
    if (setting == normalised(name)) Parser(setting, text).into(config.*member);
    known.push_back(setting);
  });
  if (std::ranges::count(known, normalised(name)) == 0)
    throw UsageError(fmt::format("there is no setting named {}; there are {}", quote(name), fmt::join(known, ", ")));
}

Config completed(Config config) {
  Config variables;
  for_each_setting([&](std::string_view setting, auto member) {
    const std::string variable = variable_of(setting);
    if (const std::string text = environment(variable.c_str()); !trimmed(text).empty())
      Parser(variable, text).into(variables.*member);
    fill_in(config.*member, variables.*member);
  });
  if (!config.tuning_file.empty()) fill_in(config.sizes, load_tuning(config.tuning_file));
  for (auto& [name, choice] : config.strategies) choice = normalised(choice);
  config.dump_ir = checked_passes(config.dump_ir);
  if (config.memory_limit < 0)
    throw UsageError(fmt::format("memory_limit is {}, and cannot be negative", config.memory_limit));
  return config;
}

}  // namespace keel::detail
