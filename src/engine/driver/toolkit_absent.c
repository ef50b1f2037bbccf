/* Stands in for cublas.c and compiler.c where the toolkit has nvcc but not the headers of cuBLAS and NVRTC.
 */
#include "driver/compiler.h"
#include "driver/cublas.h"

static weft_status absent(const char *library) {
  return FAIL(WEFT_ERROR_UNAVAILABLE,
              "this call needs %s, and Weft was built without cublas_v2.h and nvrtc.h", library);
}

weft_status cublas_open(cublas_handle *handle) {
  (void)handle;
  return absent("cuBLAS");
}

void cublas_close(cublas_handle handle) { (void)handle; }

weft_status cublas_vectors(const cublas_call *call, const vector_work *work, bool on_device) {
  (void)call, (void)work, (void)on_device;
  return absent("cuBLAS");
}

weft_status cublas_matrices(const cublas_call *call, const matrix_work *work) {
  (void)call, (void)work;
  return absent("cuBLAS");
}

weft_status compile_for(const device *gpu, const char *source, const char *const *options, char **image) {
  (void)gpu, (void)source, (void)options, (void)image;
  return absent("NVRTC");
}
