# It links the library's objects, not libweft.so, so that it can make allocations fail.
add_executable(solver_tests automatic.c convergence.c lifetimes.c multigrid.c operators.c outcomes.c polynomials.c
                            rounding.c problem.c systems.c)
target_link_libraries(solver_tests PRIVATE weft_one_engine weft_support weft_check weft_objects)
if(WEFT_CUDA)
  target_sources(solver_tests PRIVATE device.c)
endif()

add_test(NAME solvers.cpu COMMAND solver_tests cpu)
add_test(NAME solvers.gpu COMMAND solver_tests gpu)
weft_add_emulated_test(solvers.emulator solver_tests emulator)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS solvers SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive)
