# The kernels are compiled once for each precision that base/precision.h lists.
file(STRINGS ../../base/precision.h precisions REGEX "^  X\\(")
string(REGEX MATCHALL "c?f[0-9]+" precisions "${precisions}")

foreach(precision IN LISTS precisions)
  set(kernels weft_cpu_${precision})
  add_library(${kernels} OBJECT csr.c)
  target_compile_definitions(${kernels} PRIVATE PRECISION=${precision})
  target_include_directories(${kernels} PRIVATE ${PROJECT_SOURCE_DIR}/include ../..)
  target_link_libraries(${kernels} PRIVATE OpenMP::OpenMP_C)
  target_link_libraries(weft_objects INTERFACE $<TARGET_OBJECTS:${kernels}>)
  add_dependencies(weft_objects ${kernels})
endforeach()
