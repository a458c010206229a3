find_package(ZLIB REQUIRED)
include(thrust_interop.cmake)

foreach(program IN ITEMS hotspot pathfinder srad reaction_diffusion)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE keel::keel)
  keel_enable_warnings(${program})
endforeach()
target_link_libraries(reaction_diffusion PRIVATE ZLIB::ZLIB)

if(NOT KEEL_BUILD_TESTS)
  return()
endif()

# A test of an example on one device. It shows as skipped where the device or the data is absent.
function(keel_example_test name device)
  add_test(NAME example.${name}.${device} COMMAND ${ARGN})
  set_tests_properties(example.${name}.${device} PROPERTIES SKIP_RETURN_CODE 77 LABELS "example;${device}"
    ENVIRONMENT KEEL_DEVICE=${device})
endfunction()

set(data ${CMAKE_CURRENT_SOURCE_DIR}/data)
set(published ${CMAKE_CURRENT_SOURCE_DIR}/check_published)
foreach(device IN ITEMS interpreter cpu cuda opencl)
  foreach(program IN ITEMS hotspot pathfinder srad)
    keel_example_test(${program}.small ${device} ${program} ${data}/${program}.in ${data}/${program}.out)
  endforeach()
  keel_example_test(hotspot.published ${device} ${published} $<TARGET_FILE:hotspot> hotspot/64.in hotspot/64.out)
  keel_example_test(pathfinder.published ${device}
    ${published} $<TARGET_FILE:pathfinder> pathfinder/medium.in pathfinder/medium.out)
  keel_example_test(srad.published ${device} ${published} $<TARGET_FILE:srad> srad/image.in.gz srad/image.out.gz)
endforeach()
set_property(TEST example.pathfinder.published.interpreter example.srad.published.interpreter
  APPEND PROPERTY LABELS full)
foreach(program IN ITEMS hotspot pathfinder srad)
  set_property(TEST example.${program}.small.opencl example.${program}.published.opencl APPEND PROPERTY LABELS full)
endforeach()

keel_example_test(reports_a_mismatch interpreter
  sh -c [[! "$0" "$1" "$2" > mismatch.log && grep MISMATCH mismatch.log]]
  $<TARGET_FILE:pathfinder> ${data}/pathfinder.in ${data}/pathfinder_wrong.out)
keel_example_test(reaction_diffusion interpreter
  sh -c [["$0" small.png 24 5 && head -c 4 small.png | grep -q PNG]] $<TARGET_FILE:reaction_diffusion>)
