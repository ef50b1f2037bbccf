weft_add_kernels(products.cu TYPED)
weft_add_kernels(select.cu)
