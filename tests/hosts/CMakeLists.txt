# Programs that C++ saves once, called from the command, C, Python and C#.
add_executable(keel_hosts_prepare prepare.cpp)
keel_enable_warnings(keel_hosts_prepare)
target_include_directories(keel_hosts_prepare PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(keel_hosts_prepare PRIVATE keel::keel)
add_test(NAME hosts.prepare COMMAND keel_hosts_prepare ${PROJECT_SOURCE_DIR}/examples/data)
set_tests_properties(hosts.prepare PROPERTIES FIXTURES_SETUP saved_programs LABELS hosts)

# A host takes one word: `small` or `published` for that case of hotspot, or `interface` for all else. One that this
# machine or this build lacks shows as skipped.
function(keel_test_host name is_present)
  set(command ${ARGN})
  if(NOT is_present)
    set(command sh -c "echo 'skipped: there is no ${name} host' && exit 77")
  endif()
  foreach(part IN ITEMS small published interface)
    add_test(NAME hosts.${name}.${part} COMMAND ${command} ${part})
    set_tests_properties(hosts.${name}.${part} PROPERTIES FIXTURES_REQUIRED saved_programs LABELS "hosts;${name}"
      SKIP_RETURN_CODE 77 ENVIRONMENT "KEEL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kernel-cache")
  endforeach()
endfunction()

enable_language(C)
add_executable(keel_c_host host.c)
set_target_properties(keel_c_host PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
target_compile_options(keel_c_host PRIVATE -Wall -Wextra -Wpedantic $<$<BOOL:${KEEL_WARNINGS_AS_ERRORS}>:-Werror>)
target_link_libraries(keel_c_host PRIVATE keel::keel)
keel_test_host(c TRUE keel_c_host)

set(can_test_command FALSE)
if(KEEL_BUILD_COMMAND AND KEEL_NUMPY_PYTHON)
  set(can_test_command TRUE)
endif()
keel_test_host(command ${can_test_command} env KEEL=$<TARGET_FILE:keel_command>
  ${KEEL_NUMPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/command.py)

keel_test_host(python ${KEEL_BUILD_PYTHON} env PYTHONPATH=${PROJECT_BINARY_DIR}/python
  ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/package.py)

# A library with sanitizers can be loaded only by a program that has them.
find_program(KEEL_MCS mcs)
set(can_test_csharp FALSE)
if(KEEL_MCS AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set(can_test_csharp TRUE)
  set(sources ${PROJECT_SOURCE_DIR}/src/bindings/csharp/Keel.cs ${CMAKE_CURRENT_SOURCE_DIR}/Host.cs)
  add_custom_command(OUTPUT Host.exe DEPENDS ${sources} VERBATIM
    COMMAND ${KEEL_MCS} -warn:4 -warnaserror$<IF:$<BOOL:${KEEL_WARNINGS_AS_ERRORS}>,+,-> -out:Host.exe ${sources})
  add_custom_target(keel_csharp_host ALL DEPENDS Host.exe)
endif()
keel_test_host(csharp ${can_test_csharp} env LD_LIBRARY_PATH=$<TARGET_FILE_DIR:keel> mono Host.exe)
