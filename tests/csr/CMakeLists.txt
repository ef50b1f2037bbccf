# It links the library's objects, since CSR is no part of the API.
add_executable(csr_tests operations.c)
target_link_libraries(csr_tests PRIVATE weft_one_engine weft_support weft_check weft_objects)

add_test(NAME csr.cpu COMMAND csr_tests cpu)
add_test(NAME csr.gpu COMMAND csr_tests gpu)
set_tests_properties(csr.gpu PROPERTIES SKIP_RETURN_CODE 77)
weft_add_emulated_test(csr.emulator csr_tests emulator)
