# It links the library's objects, to make allocations fail.
add_executable(algebra_tests entrywise.c products.c refusals.c rig.c sampled.c)
target_link_libraries(algebra_tests PRIVATE weft_one_engine weft_support weft_check weft_objects)

add_test(NAME algebra.cpu COMMAND algebra_tests cpu)
add_test(NAME algebra.gpu COMMAND algebra_tests gpu)
set_tests_properties(algebra.gpu PROPERTIES SKIP_RETURN_CODE 77)
weft_add_emulated_test(algebra.emulator algebra_tests emulator)
# On the smallest device, small matrices reach every kernel.
set_tests_properties(algebra.emulator PROPERTIES ENVIRONMENT WEFT_EMULATOR_MULTIPROCESSORS=1)
