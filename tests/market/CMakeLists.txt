add_executable(market forks.c main.c properties.c reading.c refusals.c spellings.c writing.c)
target_link_libraries(market PRIVATE weft_check weft_objects)
add_test(NAME market COMMAND market)

# Turkish has a decimal comma and a lower-case I that is not i. Without it, that one case is skipped.
find_program(WEFT_LOCALEDEF localedef)
set(locale ${CMAKE_CURRENT_BINARY_DIR}/tr_TR.ISO-8859-9)
if(WEFT_LOCALEDEF AND NOT EXISTS ${locale}/LC_NUMERIC)
  execute_process(COMMAND ${WEFT_LOCALEDEF} -i tr_TR -f ISO-8859-9 ${locale} OUTPUT_QUIET ERROR_QUIET)
endif()
set_tests_properties(market PROPERTIES ENVIRONMENT "LOCPATH=${CMAKE_CURRENT_BINARY_DIR};OMP_WAIT_POLICY=passive")

# Every build compiles the fuzz target, so that it cannot rot; only Clang can link it.
add_library(market_fuzz_target OBJECT fuzz.c)
target_link_libraries(market_fuzz_target PRIVATE weft_objects)
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  add_executable(market_fuzz EXCLUDE_FROM_ALL reading.c)
  target_link_libraries(market_fuzz PRIVATE market_fuzz_target weft_objects -fsanitize=fuzzer)
endif()
