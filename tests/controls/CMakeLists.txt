# Settings, the log, the profiler, sizes and the tuner, on each device that has kernels.
find_package(nlohmann_json REQUIRED)
add_executable(keel_controls_tests included_files.cpp kernel_files.cpp log.cpp profile.cpp settings.cpp
  sizes.cpp tuner.cpp)
keel_enable_warnings(keel_controls_tests)
target_link_libraries(keel_controls_tests PRIVATE keel_test_device_main nlohmann_json::nlohmann_json)
keel_test_on_device(controls cpu "~[tiles]")
keel_test_on_device(controls cuda)
keel_test_on_device(controls emulator "~[tuner]~[driver]")
