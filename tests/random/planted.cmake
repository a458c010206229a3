# The generator is worth having only if it finds bugs. Each of these tests plants one, and passes if a program disagrees
# and is shrunk. The seeds count up from the one given, which for the slow emulator is the first that finds its bug.

function(keel_expect_to_find bug device seed program)
  add_test(NAME random.finds.${bug} COMMAND ${program} --first ${seed} --count 2000 ${ARGN})
  set_tests_properties(random.finds.${bug} PROPERTIES LABELS "${device};full" SKIP_RETURN_CODE 77 TIMEOUT 3600
    PASS_REGULAR_EXPRESSION "the results differ.*shrunk from [0-9]+ parts to 1?[0-9]: in run"
    ENVIRONMENT "KEEL_DEVICE=${device};KEEL_CXX_OPTIONS=-O0;${settings}")
endfunction()

# A changed copy of one source is linked into the program, where its functions take the place of the library's.
function(keel_plant_in_library bug seed file text instead)
  set(original ${PROJECT_SOURCE_DIR}/src/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} source)
  string(REPLACE "${text}" "${instead}" changed "${source}")
  if(changed STREQUAL source)
    message(FATAL_ERROR "src/${file} no longer has '${text}', where the bug ${bug} is planted")
  endif()
  file(GENERATE OUTPUT ${bug}.cpp CONTENT "${changed}")
  add_executable(keel_random_${bug} ${CMAKE_CURRENT_BINARY_DIR}/${bug}.cpp)
  target_link_libraries(keel_random_${bug} PRIVATE keel_random_main keel_random)
  keel_expect_to_find(${bug} cpu ${seed} keel_random_${bug})
endfunction()

function(keel_plant_in_kernels bug device seed text instead)
  keel_expect_to_find(${bug} ${device} ${seed} keel_random_programs --replace "${text}" "${instead}")
endfunction()

keel_plant_in_library(initial_value_at_the_wrong_end 0 plan/fusion/fuser.cpp "joined(initial, total)" "joined(total, initial)")
keel_plant_in_library(corner_taken_for_inside 0 transform/lower_stencils.cpp "inside(i, extent) & is_inside" "inside(i, extent)")
keel_plant_in_library(input_updated_in_place 0 runtime/execute/launches.cpp "use_count() == own_holds" "use_count() >= own_holds")

keel_plant_in_kernels(carry_on_the_wrong_side cpu 0 "combine(args, before, values[j])" "combine(args, values[j], before)")
keel_plant_in_kernels(odd_element_lost cpu 0 "to.set(half, from[count - 1])" "to.set(half, from[count - 2])")
keel_plant_in_kernels(segment_ends_at_a_seam emulator 27 "ends[opening] > begin" "ends[opening] >= begin")
