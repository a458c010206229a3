# The package for find_package(keel). The library is shared and its dependencies are private, so the exported
# targets are the whole configuration. Every path in them is relative to the prefix, which can therefore move.
include(CMakePackageConfigHelpers)

set(keel_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/keel)
install(TARGETS keel EXPORT keel)
install(EXPORT keel NAMESPACE keel:: FILE keelConfig.cmake DESTINATION ${keel_package_folder})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/keel TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/src/bindings/csharp/Keel.cs DESTINATION ${CMAKE_INSTALL_DATADIR}/keel)
if(KEEL_BUILD_COMMAND)
  install(TARGETS keel_command)
endif()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/keel)

write_basic_package_version_file(${PROJECT_BINARY_DIR}/keelConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/keelConfigVersion.cmake DESTINATION ${keel_package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME keel-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
