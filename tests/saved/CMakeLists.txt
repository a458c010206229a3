# Saved programs. The folders named for formats hold files as releases wrote them, which must never change.
add_executable(keel_saved_tests damage.cpp formats.cpp round_trips.cpp)
keel_enable_warnings(keel_saved_tests)
target_compile_definitions(keel_saved_tests PRIVATE KEEL_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(keel_saved_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(keel_saved_tests PRIVATE keel_test_device_main)
keel_test_on_device(saved interpreter)
keel_test_on_device(saved cpu)
keel_test_on_device(saved cuda)
