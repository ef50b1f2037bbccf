if(NOT TARGET weft_petsc)
  add_test(NAME petsc COMMAND sh -c "echo 'skipped: this build has no PETSc'; exit 77")
  set_tests_properties(petsc PROPERTIES SKIP_RETURN_CODE 77 LABELS petsc)
  return()
endif()

# Plain PETSc programs, which know nothing of Weft but the type's name.
find_package(MPI QUIET REQUIRED COMPONENTS C)
add_executable(petsc_compare compare.c changes.c problem.c solves.c)
add_executable(petsc_speed ${PROJECT_SOURCE_DIR}/bindings/petsc/speed.c)
foreach(program petsc_compare petsc_speed)
  target_link_libraries(${program} PRIVATE PkgConfig::PETSC MPI::MPI_C m)
  add_dependencies(${program} weft_petsc)
endforeach()

set(compare $<TARGET_FILE:petsc_compare> -dll_append $<TARGET_FILE:weft_petsc> -mat_type aijweft -dm_mat_type aijweft)
set(on_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
foreach(ranks 1 2 4)
  add_test(NAME petsc.ranks_${ranks} COMMAND ${on_ranks} ${ranks} ${compare})
endforeach()
add_test(NAME petsc.bad_device COMMAND ${on_ranks} 1 ${compare} -mat_weft_device abacus)
set_tests_properties(petsc.bad_device PROPERTIES PASS_REGULAR_EXPRESSION "Weft: the device \"abacus\" is not")
weft_add_emulated_test(petsc.emulator ${CMAKE_CURRENT_SOURCE_DIR}/two_gpus.sh ${on_ranks} 2 ${compare} -products_only)

# Open MPI leaks, and by default refuses root and more ranks than cores.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS petsc ENVIRONMENT
  "ASAN_OPTIONS=detect_leaks=0;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;\
OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe;\
OMPI_MCA_mpi_yield_when_idle=1")
