/* SDDMM. The Python side has checked the arrays' shapes and types. */
#include "core.h"

#include <string.h>

static PyObject *core_sddmm(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  int unchecked = 0;
  parts a;
  array x, y;
  if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&p", to_handle, &self, to_address, &stream, to_parts, &a,
                        to_array, &x, to_array, &y, &unchecked))
    return NULL;
  const weft_csr csr = csr_of(&a);
  const weft_csc csc = csc_of(&a);
  const weft_coo coo = coo_of(&a);
  const weft_sampling sampling = {.csr = strcmp(a.format, "csr") == 0 ? &csr : NULL,
                                  .csc = strcmp(a.format, "csc") == 0 ? &csc : NULL,
                                  .coo = strcmp(a.format, "coo") == 0 ? &coo : NULL,
                                  .x = x.data,
                                  .y = y.data,
                                  .width = x.columns,
                                  .values = a.values.data,
                                  .vector_type = x.type,
                                  .value_type = a.values.type,
                                  .unchecked = unchecked};
  visit v = {.held = {self}, .is_light = !is_staged(self, &x)};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK) status = weft_sddmm(self->engine, &sampling);
  return visit_finish(&v, status);
}

PyMethodDef sampled_calls[] = {{"sddmm", core_sddmm, METH_VARARGS, NULL}, {0}};
