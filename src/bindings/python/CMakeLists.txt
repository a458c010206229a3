# The Python package. It is left whole in the build folder's python/, and `pip install` takes the library along.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS native.cpp)
keel_enable_warnings(_native)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(_native PRIVATE keel::keel dlpack::dlpack)

set(package ${PROJECT_BINARY_DIR}/python/keel)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)
foreach(name IN ITEMS __init__.py _arrays.py _context.py _errors.py _interrupts.py _native.pyi py.typed)
  configure_file(keel/${name} ${package}/${name} COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS _native DESTINATION keel)
  # A wheel cannot hold links.
  install(FILES $<TARGET_FILE:keel> DESTINATION keel RENAME $<TARGET_SONAME_FILE_NAME:keel>)
endif()
