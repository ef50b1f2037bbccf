weft_add_kernels(product_pattern.cu)
weft_add_kernels(product_values.cu TYPED)
weft_add_kernels(sampled.cu TYPED PRECISIONS f16 bf16 ${WEFT_PRECISIONS})
