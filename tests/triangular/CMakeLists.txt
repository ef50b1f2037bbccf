# It links the library's objects, not libweft.so, so that it can make allocations fail.
add_executable(triangular_tests factorisations.c refusals.c rig.c solves.c)
target_link_libraries(triangular_tests PRIVATE weft_one_engine weft_support weft_check weft_objects)
if(WEFT_CUDA)
  target_sources(triangular_tests PRIVATE device.c)
endif()

add_test(NAME triangular.cpu COMMAND triangular_tests cpu)
add_test(NAME triangular.gpu COMMAND triangular_tests gpu)
weft_add_emulated_test(triangular.emulator triangular_tests emulator)

if(TARGET PkgConfig::PETSC)
  find_package(MPI QUIET REQUIRED COMPONENTS C)
  add_executable(triangular_petsc petsc.c)
  target_link_libraries(triangular_petsc PRIVATE weft PkgConfig::PETSC MPI::MPI_C m)
  add_test(NAME triangular.petsc COMMAND triangular_petsc ${PROJECT_SOURCE_DIR}/matrices/plate.mtx)
else()
  add_test(NAME triangular.petsc COMMAND sh -c "echo 'skipped: this build has no PETSc'; exit 77")
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS triangular SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive)
# Open MPI leaks.
set_property(TEST triangular.petsc APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
