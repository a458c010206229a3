// The entry point of test programs that run on the device under test.
#include <cstdlib>
#include <iostream>

#include "support/catch.hpp"
#include "support/device.hpp"

int main(int argc, char** argv) {
  if (!keel::test::device_is_present()) return keel::test::skipped;
  const keel::DeviceInfo& device = keel::test::context().device();
  std::cerr << "Device: " << device.id << " (" << device.name << ")\n";
  const int status = keel::test::run_test_cases(argc, argv);
  if (device.name.starts_with("Oclgrind")) {
    // Its thread-local state is destroyed before our static contexts, and releasing those would write to it.
    std::cout.flush();
    std::_Exit(status);
  }
  return status;
}
