# The stand-in for libcuda.so.1, and every kernel module compiled for the host.

add_library(weft_emulator SHARED device.cpp graphs.cpp grid.cpp kernels.cpp memory.cpp streams.cpp)
target_include_directories(weft_emulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(weft_emulator PRIVATE WEFT_KERNEL_DIRECTORY="${WEFT_KERNEL_DIRECTORY}")
target_compile_options(weft_emulator PRIVATE -O1)
target_link_libraries(weft_emulator PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(grid.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_target_properties(weft_emulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                               LIBRARY_OUTPUT_DIRECTORY ${WEFT_EMULATOR_DIRECTORY})

# The real cuBLAS cannot run on the emulator, so an empty library hides it.
file(CONFIGURE OUTPUT empty.c CONTENT "int empty;\n")
add_library(weft_no_cublas SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(weft_no_cublas PROPERTIES OUTPUT_NAME cublas SOVERSION ${CUDAToolkit_VERSION_MAJOR}
                                                LIBRARY_OUTPUT_DIRECTORY ${WEFT_EMULATOR_DIRECTORY})

# A module is a shared object of its own, because each precision defines the same names differently.
get_property(modules GLOBAL PROPERTY WEFT_MODULES)
foreach(module IN LISTS modules)
  get_property(definitions GLOBAL PROPERTY WEFT_MODULE_${module})
  list(POP_FRONT definitions source)
  set(target weft_emulated_${module})
  add_library(${target} MODULE ${source})
  set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
  target_include_directories(${target} PRIVATE ${WEFT_KERNEL_INCLUDES})
  target_compile_options(${target} PRIVATE ${definitions} -include ${CMAKE_CURRENT_SOURCE_DIR}/shim.h -O1
                                           $<IF:$<BOOL:${WEFT_SANITIZE}>,-g1,-g0> -fno-exceptions
                                           -fno-strict-aliasing -Wno-unknown-pragmas)
  target_link_libraries(${target} PRIVATE weft_emulator)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${module}.fatbin
                                             LIBRARY_OUTPUT_DIRECTORY ${WEFT_KERNEL_DIRECTORY})
  add_dependencies(emulator ${target})
endforeach()
add_dependencies(emulator weft_emulator weft_no_cublas)
