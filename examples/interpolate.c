/* A kernel of your own, compiled at run time: it interpolates a float and a double table through textures. */
#include "must.h"

/* A texture's own filter has 8-bit weights and no doubles, so the kernel fetches both neighbours. */
static const char source[] =
    "__device__ double fetch_double(cudaTextureObject_t table, int i) {\n"
    "  const int2 bits = tex1Dfetch<int2>(table, i);\n"
    "  return __hiloint2double(bits.y, bits.x);\n"
    "}\n"
    "extern \"C\" __global__ void interpolate(cudaTextureObject_t floats, cudaTextureObject_t doubles,\n"
    "    int entries, const double *at, int count, float *from_floats, double *from_doubles) {\n"
    "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  if (i >= count) return;\n"
    "  const int left = max(0, min(int(at[i]), entries - 2));\n"
    "  const double t = at[i] - left;\n"
    "  from_floats[i] = (1 - t) * tex1Dfetch<float>(floats, left) + t * tex1Dfetch<float>(floats, left + "
    "1);\n"
    "  from_doubles[i] = (1 - t) * fetch_double(doubles, left) + t * fetch_double(doubles, left + 1);\n"
    "}\n";

int main(void) {
  const float float_table[] = {0, 1, 4, 9, 16};
  const double double_table[] = {0, 1, 4, 9, 16}, at[] = {0.5, 2.75, 4};
  const int entries = 5, count = 3;
  float from_floats[3] = {0};
  double from_doubles[3] = {0};
  weft_engine *engine;
  weft_module *module;
  weft_kernel *kernel;
  weft_vector *floats, *doubles;
  must(weft_engine_create("cuda", &engine));
  must(weft_module_compile(engine, source, NULL, &module));
  must(weft_kernel_find(module, "interpolate", &kernel));
  must(weft_vector_create(engine, WEFT_F32, entries, float_table, &floats));
  must(weft_vector_create(engine, WEFT_F64, entries, double_table, &doubles));

  weft_kernel_push_texture(kernel, floats);
  weft_kernel_push_texture(kernel, doubles);
  WEFT_KERNEL_PUSH(kernel, entries);
  weft_kernel_push_host_input(kernel, at, sizeof at);
  WEFT_KERNEL_PUSH(kernel, count);
  weft_kernel_push_host(kernel, from_floats, sizeof from_floats);
  weft_kernel_push_host(kernel, from_doubles, sizeof from_doubles);
  must(weft_kernel_launch(engine, kernel, &(weft_launch){.grid = {1}, .block = {32}}));
  for (int i = 0; i < count; i++)
    printf("at %g: float %g, double %g\n", at[i], from_floats[i], from_doubles[i]);

  weft_vector_destroy(floats);
  weft_vector_destroy(doubles);
  weft_kernel_destroy(kernel);
  weft_module_destroy(module);
  weft_engine_destroy(engine);
  return 0;
}
