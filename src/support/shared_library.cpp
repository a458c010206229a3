#include "support/shared_library.hpp"

#include <dlfcn.h>

#include "keel/error.hpp"

namespace keel::detail {

SharedLibrary::SharedLibrary(const std::string& name) : name_(name) {
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw DeviceError(dlerror());  // NOLINT(concurrency-mt-unsafe): it is per thread
  handle_ = {handle, dlclose};
}

void* SharedLibrary::find(const std::string& symbol) const {
  void* address = dlsym(handle_.get(), symbol.c_str());
  if (address == nullptr) throw DeviceError(name_ + " has no " + symbol + "; it may be too old");
  return address;
}

}  // namespace keel::detail
