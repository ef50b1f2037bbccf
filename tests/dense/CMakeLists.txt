# It links the library's objects, not libweft.so, so that it can make allocations fail.
add_executable(dense_tests arrays.c level1.c products.c select.c vectors.c)
target_link_libraries(dense_tests PRIVATE weft_one_engine weft_support weft_check weft_objects)
if(WEFT_CUDA)
  target_sources(dense_tests PRIVATE graphs.c kernels.c)
  weft_add_kernels(users.cu INTO dense_tests)
endif()

add_test(NAME dense.cpu COMMAND dense_tests cpu)
add_test(NAME dense.gpu COMMAND dense_tests gpu)
weft_add_emulated_test(dense.emulator dense_tests emulator)

set(prints ${PROJECT_SOURCE_DIR}/tests/project/prints.sh)
add_test(NAME dense.power_iteration.cpu COMMAND ${prints} "eigenvalue 5.000000" $<TARGET_FILE:example_power_iteration> cpu)
add_test(NAME dense.pagerank.cpu COMMAND ${prints} "page 2, with rank 0.3799" $<TARGET_FILE:example_pagerank> cpu)
set(on_gpu ${CMAKE_CURRENT_SOURCE_DIR}/on_gpu.sh $<TARGET_FILE:dense_tests> ${prints})
add_test(NAME dense.power_iteration.gpu COMMAND ${on_gpu} "eigenvalue 5.000000" $<TARGET_FILE:example_power_iteration> cuda)
add_test(NAME dense.pagerank.gpu COMMAND ${on_gpu} "page 2, with rank 0.3799" $<TARGET_FILE:example_pagerank> cuda)
add_test(NAME dense.interpolate.gpu COMMAND ${on_gpu} "2.75: float 7.75, double 7.75" $<TARGET_FILE:example_interpolate>)

if(TARGET weft_tool)
  add_test(NAME dense.benchmark COMMAND ${prints} "gemv 32 x 32, transposed" $<TARGET_FILE:weft_tool> dense -d cpu 1)
  set_tests_properties(dense.benchmark PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS dense SKIP_RETURN_CODE 77)
