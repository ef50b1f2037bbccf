if(NOT TARGET weft_tool)
  return()
endif()

add_executable(tool_forms forms.c)
target_link_libraries(tool_forms PRIVATE weft_check weft_tool_parts)
add_test(NAME tool.forms COMMAND tool_forms)

add_executable(tool_faulty faulty.c ${PROJECT_SOURCE_DIR}/bench/main.c)
target_link_libraries(tool_faulty PRIVATE weft_tool_parts)
target_link_options(tool_faulty PRIVATE LINKER:--wrap=weft_spmv)

find_package(Python3 3.8 QUIET COMPONENTS Interpreter)
set(environment WEFT=$<TARGET_FILE:weft_tool> WEFT_FAULTY=$<TARGET_FILE:tool_faulty>
                WEFT_ARCHIVE=$<BOOL:${WEFT_ARCHIVE}> OMP_WAIT_POLICY=passive)
foreach(suite bench cases commands files)
  if(Python3_FOUND)
    add_test(NAME tool.${suite} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py -v)
  else()
    add_test(NAME tool.${suite} COMMAND sh -c "echo 'skipped: this needs Python 3'; exit 77")
  endif()
  set_tests_properties(tool.${suite} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endforeach()
