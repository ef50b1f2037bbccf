# Compiler settings for everything in this project.
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
# Without contraction, a result does not depend on where the compiler chose to fuse a multiply and an add.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off $<$<BOOL:${WEFT_WERROR}>:-Werror>)
if(WEFT_SANITIZE)
  set(WEFT_SANITIZER_FLAG -fsanitize=address,undefined)
  add_compile_options(${WEFT_SANITIZER_FLAG} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(${WEFT_SANITIZER_FLAG})
endif()

# WEFT_PRECISIONS is f32, f64 and so on, for the files that are compiled once a precision.
file(STRINGS ${PROJECT_SOURCE_DIR}/src/engine/base/precision.h precision_lines REGEX "^  X\\(")
string(REGEX MATCHALL "c?f[0-9]+" WEFT_PRECISIONS "${precision_lines}")
