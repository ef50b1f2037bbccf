cmake_minimum_required(VERSION 3.22)

file(STRINGS include/weft/types.h version_lines REGEX "define WEFT_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(weft VERSION ${version} DESCRIPTION "Sparse linear algebra for CUDA GPUs and CPUs" LANGUAGES C)

option(WEFT_BUILD_TOOL "Build the weft command" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/Flags.cmake)

add_subdirectory(src/engine)
if(WEFT_BUILD_TOOL AND EXISTS ${PROJECT_SOURCE_DIR}/bench/CMakeLists.txt)
  add_subdirectory(bench)
endif()
if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
