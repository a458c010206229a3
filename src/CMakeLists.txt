# The library. It is shared, so that a user's project links nothing of its dependencies.
find_package(dlpack REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG 1.6.22 REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  support/*.cpp ir/*.cpp trace/*.cpp interpreter/*.cpp tuning/*.cpp analysis/*.cpp transform/*.cpp plan/*.cpp
  codegen/*.cpp runtime/*.cpp backend/cpu/*.cpp backend/gpu/*.cpp api/*.cpp io/*.cpp)
file(GLOB common_sources CONFIGURE_DEPENDS backend/*.cpp bindings/*.cpp)
add_library(keel SHARED ${sources} ${common_sources})
add_library(keel::keel ALIAS keel)
keel_enable_warnings(keel)
set_target_properties(keel PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(keel PUBLIC cxx_std_20)
target_compile_definitions(keel PRIVATE KEEL_VERSION="${PROJECT_VERSION}")
# The interpreter and constant folding must round as every device does.
target_compile_options(keel PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-semantic-interposition>")
# g++ 13 sees an overflow that is not there in fmt 9's formatting of floats.
set_source_files_properties(io/matrix_market_write.cpp PROPERTIES
  COMPILE_OPTIONS "-Wno-array-bounds;-Wno-stringop-overflow")
target_include_directories(keel
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(keel PRIVATE fmt::fmt spdlog::spdlog Threads::Threads ZLIB::ZLIB PkgConfig::xxhash
  ${CMAKE_DL_LIBS})
target_link_libraries(keel PRIVATE dlpack::dlpack nlohmann_json::nlohmann_json PkgConfig::libzip PNG::PNG)

# The sources that are compiled at run time travel inside the library.
set(kernel_root ${PROJECT_SOURCE_DIR}/kernels)
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS RELATIVE ${kernel_root} ${kernel_root}/*.h)
list(TRANSFORM kernel_files PREPEND ${kernel_root}/ OUTPUT_VARIABLE kernel_paths)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/generated/kernel_files.inc)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${kernel_root} "-DFILES=${kernel_files}" -DOUTPUT=${embedded}
    -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  DEPENDS ${kernel_paths} ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  COMMENT "Embedding kernel sources" VERBATIM)
target_sources(keel PRIVATE ${embedded})
target_include_directories(keel PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

option(KEEL_WITH_CUDA "Build the CUDA back end, if the toolkit is there" ON)
if(KEEL_WITH_CUDA)
  add_subdirectory(backend/cuda)
endif()

option(KEEL_WITH_OPENCL "Build the OpenCL back end, if its headers are there" ON)
if(KEEL_WITH_OPENCL)
  add_subdirectory(backend/opencl)
endif()

option(KEEL_WITH_MPI "Build keel::mpi, if MPI is there" ON)
if(KEEL_WITH_MPI)
  add_subdirectory(mpi)
endif()

if(KEEL_BUILD_COMMAND)
  add_subdirectory(cli)
endif()
if(KEEL_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()
