weft_add_kernels(schedule.cu)
weft_add_kernels(substitute.cu TYPED)
weft_add_kernels(eliminate.cu TYPED)
