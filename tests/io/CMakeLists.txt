find_package(ZLIB REQUIRED)

add_executable(keel_io_tests file_test.cpp futhark_binary_test.cpp futhark_text_test.cpp matrix_market_test.cpp
  npy_test.cpp npz_test.cpp save_test.cpp)
keel_enable_warnings(keel_io_tests)
target_link_libraries(keel_io_tests PRIVATE keel::keel keel_test_main ZLIB::ZLIB Threads::Threads)
add_test(NAME io COMMAND keel_io_tests)

add_executable(keel_io_copy copy.cpp)
keel_enable_warnings(keel_io_copy)
target_link_libraries(keel_io_copy PRIVATE keel::keel)

# The first python3 on the path is often not the system's, which is the one that has its packages.
find_program(KEEL_PATH_PYTHON python3)
set(oracle sh -c "echo 'skipped: no python3 has NumPy and SciPy' && exit 77")
foreach(python IN ITEMS ${KEEL_PATH_PYTHON} /usr/bin/python3)
  execute_process(COMMAND ${python} -c "import numpy, scipy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    set(oracle ${python} ${CMAKE_CURRENT_SOURCE_DIR}/oracle.py $<TARGET_FILE:keel_io_copy>)
    break()
  endif()
endforeach()

foreach(part IN ITEMS numpy scipy published_npy published_matrix_market)
  add_test(NAME io.oracle.${part} COMMAND ${oracle} ${part})
  set_tests_properties(io.oracle.${part} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
