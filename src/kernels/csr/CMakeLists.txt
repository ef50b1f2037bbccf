weft_add_kernels(scan.cu)
weft_add_kernels(entries.cu)
weft_add_kernels(survey.cu)
