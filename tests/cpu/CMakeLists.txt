add_executable(test_reference reference.c)
target_link_libraries(test_reference PRIVATE weft_support weft_check weft)
add_test(NAME cpu.reference COMMAND test_reference)
