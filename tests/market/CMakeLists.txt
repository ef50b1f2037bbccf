add_executable(market boeing.c expecting.c forks.c fuzz.c main.c mutations.c properties.c reading.c refusals.c seeds.c
                      spellings.c tables.c writing.c)
target_link_libraries(market PRIVATE weft_check weft_objects)
target_compile_definitions(market PRIVATE READS_ARCHIVES=$<BOOL:${WEFT_READS_ARCHIVES}>)
add_test(NAME market COMMAND market)

# Turkish has a decimal comma and a lower-case I that is not i. Without it, that one case is skipped.
find_program(WEFT_LOCALEDEF localedef)
set(locale ${CMAKE_CURRENT_BINARY_DIR}/tr_TR.ISO-8859-9)
if(WEFT_LOCALEDEF AND NOT EXISTS ${locale}/LC_NUMERIC)
  execute_process(COMMAND ${WEFT_LOCALEDEF} -i tr_TR -f ISO-8859-9 ${locale} OUTPUT_QUIET ERROR_QUIET)
endif()
set_tests_properties(market PROPERTIES ENVIRONMENT "WEFT_LOCALES=${CMAKE_CURRENT_BINARY_DIR};OMP_WAIT_POLICY=passive")

if(TARGET weft_petsc)
  find_package(MPI QUIET REQUIRED COMPONENTS C)
  add_executable(market_petsc petsc.c)
  target_link_libraries(market_petsc PRIVATE weft_check weft_objects PkgConfig::PETSC MPI::MPI_C)
  add_test(NAME market.petsc COMMAND market_petsc written.petsc)
else()
  add_test(NAME market.petsc COMMAND sh -c "echo 'skipped: this build has no PETSc'; exit 77")
endif()
set_tests_properties(market.petsc PROPERTIES SKIP_RETURN_CODE 77 LABELS petsc ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  add_executable(market_fuzz EXCLUDE_FROM_ALL fuzz.c reading.c)
  target_link_libraries(market_fuzz PRIVATE weft_objects -fsanitize=fuzzer)
endif()
