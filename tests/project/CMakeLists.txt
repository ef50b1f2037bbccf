# The project as its users meet it: the library's edges, the example, and an installed copy.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(headers ${PROJECT_SOURCE_DIR}/include)

add_test(NAME project.library COMMAND ${here}/library.sh $<TARGET_FILE:weft> ${headers})
add_test(NAME project.headers COMMAND ${here}/headers.sh ${headers})
add_test(NAME project.layering COMMAND ${here}/layering.sh ${PROJECT_SOURCE_DIR})
add_test(NAME project.layering_finds_faults COMMAND ${here}/layering_finds_faults.sh)
add_test(NAME project.install COMMAND ${here}/install.sh ${PROJECT_BINARY_DIR} $<TARGET_EXISTS:weft_tool>)
set_tests_properties(project.headers project.install PROPERTIES ENVIRONMENT
  "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};CMAKE=${CMAKE_COMMAND};LDFLAGS=${WEFT_SANITIZER_FLAG}")

add_test(NAME example.multiply COMMAND ${here}/prints.sh "y = 102 30 504" $<TARGET_FILE:example_multiply>)
weft_add_emulated_test(example.multiply.emulator ${here}/prints.sh "y = 102 30 504" $<TARGET_FILE:example_multiply>)
