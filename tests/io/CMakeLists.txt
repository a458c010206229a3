find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(keel_io_tests choices_test.cpp file_test.cpp futhark_binary_test.cpp futhark_text_test.cpp
  matrix_market_test.cpp npy_describe_test.cpp npy_test.cpp npz_test.cpp png_test.cpp save_test.cpp)
keel_enable_warnings(keel_io_tests)
target_link_libraries(keel_io_tests PRIVATE keel::keel keel_test_main PNG::PNG ZLIB::ZLIB Threads::Threads)
add_test(NAME io COMMAND keel_io_tests)

add_executable(keel_io_copy copy.cpp)
keel_enable_warnings(keel_io_copy)
target_link_libraries(keel_io_copy PRIVATE keel::keel)

set(oracle sh -c "echo 'skipped: no python3 has NumPy and SciPy' && exit 77")
if(KEEL_NUMPY_PYTHON)
  set(oracle ${KEEL_NUMPY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/oracle.py $<TARGET_FILE:keel_io_copy>)
endif()

foreach(part IN ITEMS numpy scipy published_npy published_matrix_market)
  add_test(NAME io.oracle.${part} COMMAND ${oracle} ${part})
  set_tests_properties(io.oracle.${part} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
