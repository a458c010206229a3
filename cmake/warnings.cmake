# The warnings that Keel's own targets are held to.
function(keel_enable_warnings target)
  set(flags -Wall -Wextra -Wpedantic -Wshadow)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND flags -Wno-restrict) # g++ 12 wrongly reports "text" + std::string at -O3.
  endif()
  if(KEEL_WARNINGS_AS_ERRORS)
    list(APPEND flags -Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
endfunction()
