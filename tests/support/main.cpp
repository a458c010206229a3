// The entry point of test programs that need no particular device.
#include "support/catch.hpp"

int main(int argc, char** argv) { return keel::test::run_test_cases(argc, argv); }
