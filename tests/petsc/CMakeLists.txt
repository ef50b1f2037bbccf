if(NOT TARGET weft_petsc)
  add_test(NAME petsc COMMAND sh -c "echo 'skipped: this build has no PETSc'; exit 77")
  set_tests_properties(petsc PROPERTIES SKIP_RETURN_CODE 77 LABELS petsc)
  return()
endif()

# Plain PETSc programs, which know nothing of Weft but the types' names. Only the stand-in vectors call it.
find_package(MPI QUIET REQUIRED COMPONENTS C)
add_library(petsc_problem OBJECT problem.c)
target_link_libraries(petsc_problem PRIVATE PkgConfig::PETSC MPI::MPI_C)
add_executable(petsc_compare compare.c by_name.c changes.c derived.c preconditioner.c retyping.c solves.c)
add_executable(petsc_device_vectors device_vectors.c)
add_executable(petsc_speed ${PROJECT_SOURCE_DIR}/bindings/petsc/speed.c)
target_link_libraries(petsc_compare PRIVATE petsc_problem)
target_link_libraries(petsc_device_vectors PRIVATE petsc_problem weft)
foreach(program petsc_compare petsc_device_vectors petsc_speed)
  target_link_libraries(${program} PRIVATE PkgConfig::PETSC MPI::MPI_C m)
  add_dependencies(${program} weft_petsc)
endforeach()

set(options -dll_append $<TARGET_FILE:weft_petsc> -mat_type aijweft -dm_mat_type aijweft)
set(compare $<TARGET_FILE:petsc_compare> ${options})
set(on_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
foreach(ranks 1 2 4)
  add_test(NAME petsc.ranks_${ranks} COMMAND ${on_ranks} ${ranks} ${compare})
endforeach()
add_test(NAME petsc.updates COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/updates.sh ${on_ranks} 1 ${compare})
add_test(NAME petsc.bad_device COMMAND ${on_ranks} 1 ${compare} -mat_weft_device abacus)
set_tests_properties(petsc.bad_device PROPERTIES PASS_REGULAR_EXPRESSION "Weft: the device \"abacus\" is not")

# CUDA's runtime library cannot run on the emulator. real_gpu.sh tests a PETSc that uses it.
if("cudart" IN_LIST PETSC_STATIC_LIBRARIES)
  add_test(NAME petsc.emulator COMMAND sh -c "echo 'skipped: this PETSc has CUDA'; exit 77")
  set_tests_properties(petsc.emulator PROPERTIES SKIP_RETURN_CODE 77)
else()
  weft_add_emulated_test(petsc.emulator ${CMAKE_CURRENT_SOURCE_DIR}/two_gpus.sh ${on_ranks} 2 ${compare} -products_only)
  weft_add_emulated_test(petsc.device_vectors.emulator ${on_ranks} 1 $<TARGET_FILE:petsc_device_vectors> ${options}
                         -mat_weft_device cuda)
endif()

# Open MPI leaks, and by default refuses root and more ranks than cores. A rank that is bound to a busy core
# holds up the others.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS petsc ENVIRONMENT
  "ASAN_OPTIONS=detect_leaks=0;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;\
OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe;\
OMPI_MCA_mpi_yield_when_idle=1;OMPI_MCA_hwloc_base_binding_policy=none")
