# Each has a line for a kernel file: weft_add_kernels(FILE [TYPED]). cmake/Kernels.cmake describes it.
foreach(folder algebra csr dense layouts triangular)
  add_subdirectory(${folder})
endforeach()
