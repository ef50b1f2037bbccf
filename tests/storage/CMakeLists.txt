# It links the library's objects, so that it can make allocations fail.
add_executable(storage_tests forms.c order.c sharing.c)
target_link_libraries(storage_tests PRIVATE weft_one_engine weft_support weft_check weft_objects)
if(WEFT_CUDA)
  target_sources(storage_tests PRIVATE device.c widths.c)
endif()

add_test(NAME storage.cpu COMMAND storage_tests cpu)
add_test(NAME storage.gpu COMMAND storage_tests gpu)
set_tests_properties(storage.gpu PROPERTIES SKIP_RETURN_CODE 77)
weft_add_emulated_test(storage.emulator storage_tests emulator)
