# The driver layer and the CUDA engine, with kernels of their own. A GPU's run of the same cases is what
# holds the emulator to the real driver's behaviour.
if(WEFT_CUDA)
  add_executable(driver_tests engine.c faults.c intrinsics.c launches.c main.c textures.c)
  target_link_libraries(driver_tests PRIVATE weft_support weft_check weft_objects)
  weft_add_kernels(probes.cu INTO driver_tests)
  add_test(NAME driver.gpu COMMAND driver_tests gpu)
  set_tests_properties(driver.gpu PROPERTIES SKIP_RETURN_CODE 77)
endif()
weft_add_emulated_test(driver.emulator driver_tests emulator)
weft_add_emulated_test(driver.without_pools.emulator driver_tests emulator temporaries)
set_tests_properties(driver.without_pools.emulator PROPERTIES ENVIRONMENT WEFT_EMULATOR_POOLS=0)
