# Checks that includes point one way between the folders of src/, and that public headers include none of them.
#
#   cmake -DROOT=<checkout> -P includes.cmake
cmake_minimum_required(VERSION 3.22)

# A folder may include itself and those of lower layers. Folders that are not listed stand above all of these.
set(layer_support 0)
set(layer_ir 1)
set(layer_trace 2)
set(layer_interpreter 2)
set(layer_plan 2)
set(layer_codegen 3)
set(layer_runtime 4)
set(layer_backend 5)

file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/src/*.[ch]pp ${ROOT}/src/*.cu ${ROOT}/include/*.hpp)
if(NOT sources)
  message(FATAL_ERROR "no sources under ${ROOT}")
endif()

foreach(source IN LISTS sources)
  if(source MATCHES "^src/([^/]+)/")
    set(from ${CMAKE_MATCH_1})
  else()
    set(from public)
  endif()
  file(STRINGS ${ROOT}/${source} lines REGEX "^ *# *include *[\"<][^/\">]+/")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "[\"<]([^/]+)/" line "${line}")
    set(to ${CMAKE_MATCH_1})
    if(to STREQUAL "..")
      message(SEND_ERROR "${source} includes a relative path; name the folder from src/")
    elseif(to STREQUAL from OR NOT IS_DIRECTORY ${ROOT}/src/${to})
      continue()
    elseif(from STREQUAL "public" OR (DEFINED layer_${from} AND NOT layer_${to} LESS layer_${from}))
      message(SEND_ERROR "${source} must not include from src/${to}/")
    endif()
  endforeach()
endforeach()
