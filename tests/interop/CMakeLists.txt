# Other people's memory, on every device. What only a real GPU can show is in ../cuda.
find_package(dlpack REQUIRED)

add_executable(keel_interop_tests block.cpp dlpack.cpp exports.cpp inputs.cpp places.cpp stopping.cpp streams.cpp)
keel_enable_warnings(keel_interop_tests)
target_include_directories(keel_interop_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(keel_interop_tests PRIVATE keel_test_device_main dlpack::dlpack)
foreach(device IN ITEMS interpreter cpu cuda opencl)
  keel_test_on_device(interop ${device})
endforeach()
set_property(TEST interop.opencl APPEND PROPERTY LABELS full)
keel_test_on_emulator(interop emulator keel_interop_tests)
