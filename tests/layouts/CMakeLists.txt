if(NOT WEFT_CUDA)
  return()
endif()

add_executable(planner_tests planner.c)
target_link_libraries(planner_tests PRIVATE weft_check weft_objects)
add_test(NAME layouts.planner COMMAND planner_tests)

add_executable(layout_tests main.c encodings.c memory.c)
target_link_libraries(layout_tests PRIVATE weft_support weft_check weft_objects)
weft_add_emulated_test(layouts.emulator layout_tests emulator)
add_test(NAME layouts.gpu COMMAND layout_tests gpu)
set_tests_properties(layouts.gpu PROPERTIES SKIP_RETURN_CODE 77)

# The oldest GPUs have little shared memory.
foreach(case every_kernel large_matrices)
  weft_add_emulated_test(layouts.${case}.turing.emulator layout_tests emulator ${case})
  set_tests_properties(layouts.${case}.turing.emulator PROPERTIES ENVIRONMENT "WEFT_EMULATOR_SHARED=65536")
endforeach()
