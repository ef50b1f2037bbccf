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

if(WEFT_CUDA AND WEFT_CUBLAS_HEADER AND WEFT_NVRTC_HEADER)
  file(CONFIGURE OUTPUT empty.c CONTENT "int empty;\n")
  add_library(builtins_stand_in SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  add_library(nvrtc_stand_in SHARED nvrtc_stand_in.c)
  set_target_properties(builtins_stand_in PROPERTIES OUTPUT_NAME nvrtc-builtins SOVERSION 99.99)
  set_target_properties(nvrtc_stand_in PROPERTIES OUTPUT_NAME nvrtc SOVERSION ${CUDAToolkit_VERSION_MAJOR}
                                                  C_VISIBILITY_PRESET default)
  set_target_properties(builtins_stand_in nvrtc_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                                    ${CMAKE_CURRENT_BINARY_DIR})
  add_executable(builtins_tests builtins.c)
  target_compile_definitions(builtins_tests PRIVATE STAND_IN="$<TARGET_FILE:nvrtc_stand_in>")
  target_link_libraries(builtins_tests PRIVATE weft_check weft_objects)
  add_dependencies(builtins_tests builtins_stand_in nvrtc_stand_in)
  add_test(NAME driver.builtins COMMAND builtins_tests)
endif()
