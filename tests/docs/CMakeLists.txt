# The manual, followed as a user would: in an empty folder, with Keel installed.
if(NOT KEEL_NUMPY_PYTHON OR NOT KEEL_BUILD_COMMAND OR NOT KEEL_INSTALL)
  add_test(NAME docs COMMAND sh -c "echo 'skipped: this needs NumPy, the keel command and KEEL_INSTALL' && exit 77")
  set_tests_properties(docs PROPERTIES LABELS docs SKIP_RETURN_CODE 77)
  return()
endif()

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME docs.install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
set_tests_properties(docs.install PROPERTIES LABELS docs FIXTURES_SETUP installed_keel)

set(settings KEEL_PREFIX=${prefix} CXX=${CMAKE_CXX_COMPILER} "CXXFLAGS=${CMAKE_CXX_FLAGS}"
  KEEL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kernel-cache)
if(KEEL_BUILD_PYTHON)
  list(APPEND settings KEEL_PYTHON=${Python_EXECUTABLE} PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

function(keel_test_docs name script)
  add_test(NAME docs.${name} COMMAND ${KEEL_NUMPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(docs.${name} PROPERTIES LABELS docs FIXTURES_REQUIRED installed_keel SKIP_RETURN_CODE 77
    ENVIRONMENT "${settings}")
endfunction()

file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/kernels/*.md)
foreach(page IN LISTS pages)
  keel_test_docs(${page} follow.py ${page})
endforeach()
keel_test_docs(translation_agrees_with_numpy translation.py)
keel_test_docs(reference_has_every_name names.py)
