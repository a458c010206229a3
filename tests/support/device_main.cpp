// The entry point of test programs that run on the device under test.
#include <iostream>

#include "support/catch.hpp"
#include "support/device.hpp"

int main(int argc, char** argv) {
  if (!keel::test::device_is_present()) return keel::test::skipped;
  const keel::DeviceInfo& device = keel::test::context().device();
  std::cerr << "Device: " << device.id << " (" << device.name << ")\n";
  return keel::test::run_test_cases(argc, argv);
}
