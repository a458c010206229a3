include(thrust_interop.cmake)

foreach(program IN ITEMS bfs black_scholes hotspot kmeans mandelbrot mri_q nas_cg nbody pagerank pathfinder
    reaction_diffusion srad turbulence)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE keel::keel)
  keel_enable_warnings(${program})
endforeach()

# The same sources, for `mpirun`.
if(TARGET keel::mpi)
  foreach(program IN ITEMS hotspot kmeans nas_cg)
    add_executable(${program}_mpi ${program}.cpp)
    target_compile_definitions(${program}_mpi PRIVATE EXAMPLE_ON_RANKS)
    target_link_libraries(${program}_mpi PRIVATE keel::mpi)
    keel_enable_warnings(${program}_mpi)
  endforeach()
endif()

if(NOT KEEL_BUILD_TESTS)
  return()
endif()

# A test of an example on one device. It shows as skipped where the device or the data is absent.
function(keel_example_test name device)
  add_test(NAME example.${name}.${device} COMMAND ${ARGN})
  set_tests_properties(example.${name}.${device} PROPERTIES SKIP_RETURN_CODE 77 LABELS "example;${device}"
    ENVIRONMENT KEEL_DEVICE=${device})
  # PoCL takes seconds over each kernel.
  if(device STREQUAL opencl)
    set_property(TEST example.${name}.${device} APPEND PROPERTY LABELS full)
  endif()
endfunction()

# The same, for a program that must print something.
function(keel_example_prints name device pattern)
  keel_example_test(${name} ${device} ${ARGN})
  set_tests_properties(example.${name}.${device} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}"
    FAIL_REGULAR_EXPRESSION MISMATCH)
endfunction()

set(data ${CMAKE_CURRENT_SOURCE_DIR}/data)
set(published ${CMAKE_CURRENT_SOURCE_DIR}/check_published)
foreach(device IN ITEMS interpreter cpu cuda opencl)
  foreach(program IN ITEMS bfs hotspot kmeans pathfinder srad)
    keel_example_test(${program}.small ${device} ${program} ${data}/${program}.in ${data}/${program}.out)
  endforeach()
  keel_example_test(hotspot.published ${device} ${published} $<TARGET_FILE:hotspot> hotspot/64.in hotspot/64.out)
  keel_example_test(kmeans.100 ${device} ${published} $<TARGET_FILE:kmeans> kmeans/100.in kmeans/100.out)
  keel_example_test(bfs.4096 ${device} ${published} $<TARGET_FILE:bfs> bfs/4096nodes.in bfs/4096nodes.out)
  keel_example_test(nbody.published ${device}
    ${published} $<TARGET_FILE:nbody> nbody/nbody-acc-t10.in nbody/nbody-acc-t10.out)
  # The ranks solve a linear system of four equations; the price is the one in Hull's textbook; the area is near 1.507.
  keel_example_prints(pagerank ${device} "3 has rank 0.345341.*1 has rank 0.233994.*2 has rank 0.186671"
    pagerank ${data}/pagerank.mtx)
  keel_example_prints(black_scholes ${device} "40: a call costs 4.7594.*match" black_scholes 20000)
  keel_example_prints(mandelbrot ${device} "area +1.5[0-5]" mandelbrot ${device}.png 96)
  keel_example_prints(turbulence ${device} "match.*picture" turbulence turbulence_${device}.png 16 1)

  if(device STREQUAL interpreter)
    continue()
  endif()
  keel_example_test(pathfinder.published ${device}
    ${published} $<TARGET_FILE:pathfinder> pathfinder/medium.in pathfinder/medium.out)
  keel_example_test(srad.published ${device} ${published} $<TARGET_FILE:srad> srad/image.in.gz srad/image.out.gz)
  keel_example_test(kmeans.204800 ${device} ${published} $<TARGET_FILE:kmeans> kmeans/204800.in.gz kmeans/204800.out)
  keel_example_test(bfs.512 ${device}
    ${published} $<TARGET_FILE:bfs> bfs/512nodes_high_edge_variance.in.gz bfs/512nodes_high_edge_variance.out)
  keel_example_test(mri_q.published ${device} ${published} $<TARGET_FILE:mri_q> mri-q/small.in mri-q/small.out)
  foreach(class IN ITEMS S W A)
    keel_example_test(nas_cg.${class} ${device} nas_cg ${class})
  endforeach()
endforeach()

if(TARGET keel::mpi)
  function(keel_test_examples_on_ranks device ranks labels)
    keel_test_on_ranks(hotspot.small ${device} ${ranks} "${labels}"
      $<TARGET_FILE:hotspot_mpi> ${data}/hotspot.in ${data}/hotspot.out)
    keel_test_on_ranks(hotspot.published ${device} ${ranks} "${labels}"
      ${published} $<TARGET_FILE:hotspot_mpi> hotspot/64.in hotspot/64.out)
    keel_test_on_ranks(kmeans.small ${device} ${ranks} "${labels}"
      $<TARGET_FILE:kmeans_mpi> ${data}/kmeans.in ${data}/kmeans.out)
    keel_test_on_ranks(kmeans.204800 ${device} ${ranks} full
      ${published} $<TARGET_FILE:kmeans_mpi> kmeans/204800.in.gz kmeans/204800.out)
    keel_test_on_ranks(nas_cg.S ${device} ${ranks} full $<TARGET_FILE:nas_cg_mpi> S)
  endfunction()
  keel_test_examples_on_ranks(cpu 2 "")
  keel_test_examples_on_ranks(cuda 2 "")
  foreach(ranks IN ITEMS 1 3 4)
    keel_test_examples_on_ranks(cpu ${ranks} full)
  endforeach()
endif()

keel_example_test(reports_a_mismatch interpreter
  sh -c [[! "$0" "$1" "$2" > mismatch.log && grep MISMATCH mismatch.log]]
  $<TARGET_FILE:pathfinder> ${data}/pathfinder.in ${data}/pathfinder_wrong.out)
keel_example_test(fails_if_its_device_does_not_open interpreter
  sh -c [[test "$(KEEL_STRATEGIES=mistyped=on "$0" "$1" || echo $?)" = 2]]
  $<TARGET_FILE:pathfinder> ${data}/pathfinder.in)
keel_example_test(reaction_diffusion interpreter
  sh -c [["$0" small.png 24 5 && head -c 4 small.png | grep -q PNG]] $<TARGET_FILE:reaction_diffusion>)
