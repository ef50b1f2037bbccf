# It links the library's objects, not libweft.so, so that it can make allocations fail.
add_executable(triangular_tests factorisations.c refusals.c rig.c solves.c)
target_link_libraries(triangular_tests PRIVATE weft_one_engine weft_support weft_check weft_objects)
if(WEFT_CUDA)
  target_sources(triangular_tests PRIVATE device.c)
endif()

add_test(NAME triangular.cpu COMMAND triangular_tests cpu)
add_test(NAME triangular.gpu COMMAND triangular_tests gpu)
weft_add_emulated_test(triangular.emulator triangular_tests emulator)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS triangular SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive)
