# One line a kernel file: weft_add_kernels(NAME [TYPED]). cmake/Kernels.cmake describes it.
