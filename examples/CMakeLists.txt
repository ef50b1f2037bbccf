add_executable(example_multiply multiply.c)
target_link_libraries(example_multiply PRIVATE weft::weft)
