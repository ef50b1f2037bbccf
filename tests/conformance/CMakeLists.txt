# It links the library's objects, not libweft.so, so that it can make allocations fail.
add_executable(conformance arithmetic.c bad_input.c columns.c half_vectors.c host_program.c lifetimes.c main.c
                           operator.c options.c repeatability.c shapes.c steady_state.c suite.c updates.c)
target_link_libraries(conformance PRIVATE weft_support weft_check weft_objects)
if(WEFT_CUDA)
  target_sources(conformance PRIVATE graphs.c huge.c overlap.c streams.c wide.c)
endif()

add_test(NAME conformance.cpu COMMAND conformance cpu)
add_test(NAME conformance.gpu COMMAND conformance gpu)
set_tests_properties(conformance.gpu PROPERTIES SKIP_RETURN_CODE 77)

# The emulator is slow, so each layout that a GPU has is a test of its own.
set(names ${PROJECT_SOURCE_DIR}/src/engine/base/names.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${names})
file(STRINGS ${names} layouts REGEX "\\[WEFT_LAYOUT_")
string(REGEX MATCHALL "[a-z]+" layouts "${layouts}")
foreach(layout IN LISTS layouts)
  weft_add_emulated_test(conformance.${layout}.emulator conformance emulator --layout ${layout})
endforeach()

# The library has no way to print, to exit or to change the locale.
add_test(NAME conformance.imports COMMAND ${CMAKE_NM} --dynamic --undefined-only $<TARGET_FILE:weft>)
set_tests_properties(conformance.imports PROPERTIES FAIL_REGULAR_EXPRESSION
  " (stdout|stderr|puts|printf|__printf_chk|perror|exit|_exit|abort|__assert_fail|setlocale)[@\n]")
