#include "support/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include "support/log.hpp"

namespace keel::detail {

SharedLibrary::SharedLibrary(const std::string& name) : name_(name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    const std::string reason = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread
    // For a library that it has found, the loader names the whole path or a dependency.
    if (reason.starts_with(name + ":")) throw NotInstalled(reason);
    throw DeviceError(reason);
  }
  handle_ = {handle, dlclose};
}

void* SharedLibrary::find(const std::string& symbol) const {
  void* address = dlsym(handle_.get(), symbol.c_str());
  if (address == nullptr) throw DeviceError(name_ + " has no " + symbol + "; it may be too old");
  return address;
}

std::string SharedLibrary::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_.get(), RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : name_;
}

void warn_of_absence(const DeviceError& error, std::string_view loss) {
  warn_once(fmt::format("{} are slower, since {}", loss, error.what()));
}

}  // namespace keel::detail
