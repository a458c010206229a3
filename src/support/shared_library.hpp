// A shared library opened at run time, so that Keel starts on machines that lack it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "keel/error.hpp"

// For a list of a library's functions: one declares a pointer to each, and the other sets that member of `api` from
// `library`. A name that is itself a macro, as many of CUDA's are, is expanded first.
#define KEEL_LIBRARY_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
#define KEEL_LIBRARY_BIND(name) library.bind(api.name, KEEL_LIBRARY_SYMBOL(name));
#define KEEL_LIBRARY_SYMBOL(name) #name

namespace keel::detail {

/// The machine has no such library or hardware, as opposed to one that fails. That is usual, and worth no warning.
class NotInstalled : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

class SharedLibrary {
 public:
  /// Throws `NotInstalled` if the loader finds none, and else a `DeviceError` if it does not load.
  explicit SharedLibrary(const std::string& name);

  /// Throws `DeviceError` if there is no such symbol.
  [[nodiscard]] void* find(const std::string& symbol) const;

  template <class F>
  void bind(F*& function, const std::string& symbol) const {
    function = reinterpret_cast<F*>(find(symbol));
  }

  /// The file that the loader chose.
  [[nodiscard]] std::string path() const;

 private:
  std::string name_;
  std::shared_ptr<void> handle_;
};

void warn_of_absence(const DeviceError& error, std::string_view loss);

/// What `open` gives, or null with a warning if it throws. `loss` says what is slower without the library.
template <class Api>
const Api* open_or_warn(Api (*open)(), std::string_view loss) {
  try {
    return new Api(open());
  } catch (const DeviceError& error) {
    warn_of_absence(error, loss);
    return nullptr;
  }
}

}  // namespace keel::detail
