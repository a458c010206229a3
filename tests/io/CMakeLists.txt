find_package(ZLIB REQUIRED)

add_executable(keel_io_tests file_test.cpp futhark_binary_test.cpp futhark_text_test.cpp)
keel_enable_warnings(keel_io_tests)
target_link_libraries(keel_io_tests PRIVATE keel::keel keel_test_main ZLIB::ZLIB)
add_test(NAME io COMMAND keel_io_tests)
