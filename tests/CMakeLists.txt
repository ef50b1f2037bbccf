add_library(weft_check OBJECT check.c)
target_include_directories(weft_check PUBLIC . ${PROJECT_SOURCE_DIR}/include)

set(WEFT_EMULATOR_DIRECTORY ${PROJECT_BINARY_DIR}/emulator)
add_custom_target(emulator)

# weft_add_emulated_test(NAME COMMAND...) runs a command with the emulator as its CUDA driver.
function(weft_add_emulated_test name)
  if(WEFT_CUDA)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION
                                            LD_LIBRARY_PATH=path_list_prepend:${WEFT_EMULATOR_DIRECTORY})
  else()
    add_test(NAME ${name} COMMAND sh -c "echo 'skipped: this build has no CUDA back end'; exit 77")
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# Each folder here with a CMakeLists.txt is one suite. The emulator comes last, after the suites' kernels.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/emulator/CMakeLists.txt$")
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
if(WEFT_CUDA)
  add_subdirectory(emulator)
endif()
