// A shared library opened at run time, so that Keel starts on machines that lack it.
#pragma once

#include <memory>
#include <string>

namespace keel::detail {

class SharedLibrary {
 public:
  /// Throws `DeviceError`, with the loader's reason.
  explicit SharedLibrary(const std::string& name);

  /// Throws `DeviceError` if there is no such symbol.
  [[nodiscard]] void* find(const std::string& symbol) const;

  template <class F>
  void bind(F*& function, const std::string& symbol) const {
    function = reinterpret_cast<F*>(find(symbol));
  }

 private:
  std::string name_;
  std::shared_ptr<void> handle_;
};

}  // namespace keel::detail
