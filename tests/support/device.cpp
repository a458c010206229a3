#include "support/device.hpp"

#include <cstdlib>
#include <iostream>
#include <map>

#include "absence.hpp"
#include "keel/error.hpp"

namespace keel::test {

std::string setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

bool device_is_present() {
  try {
    context();
    return true;
  } catch (const DeviceError& error) {
    const std::string wanted = setting("KEEL_DEVICE");
    if (wanted == "emulator" || !examples::lacks_device(wanted)) throw;
    std::cout << "Skipped: " << error.what() << "\n";
    return false;
  }
}

const Context& context() {
  static const Context shared = make_context();
  return shared;
}

const std::vector<Strategy>& strategies(const char* operation) {
  static const std::map<std::string, std::vector<std::string>> choices{
      {"fold", {"cub", "skeleton"}},
      {"segments", {"warps", "merge_path"}},
      {"scan", {"single_pass", "multi_pass"}},
      {"permute", {"private", "atomic", "sorted"}},
      {"filter", {"multi_pass"}},
      {"time_tiles", {"on", "off"}},
      {"stencil_chains", {"on", "off"}},
      {"sibling_fusion", {"off"}},
      {"register_tiles", {"on", "off"}},
      {"graphs", {"on", "off"}},
      {"copies", {"direct"}},
      {"transpose", {"direct"}},
      {"sort", {"skeleton"}},
      {"nested", {"thread", "group"}},
      {"libraries", {"on", "off"}},
      {"tiles", {"on", "off"}},
  };
  static std::map<std::string, std::vector<Strategy>> made;

  std::vector<Strategy>& all = made[operation];
  if (all.empty()) {
    all.push_back({"not forced", context()});
    for (const std::string& choice : choices.at(operation)) {
      all.push_back({choice, make_context({.strategies = {{operation, choice}}})});
    }
  }
  return all;
}

}  // namespace keel::test
