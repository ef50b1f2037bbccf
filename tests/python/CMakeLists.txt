# The Python that the module is built for needs pytest, NumPy and SciPy. CuPy and PyTorch are used if it has them.
if(NOT WEFT_PYTHON)
  add_test(NAME python COMMAND sh -c "echo 'skipped: WEFT_PYTHON is off'; exit 77")
  set_tests_properties(python PROPERTIES SKIP_RETURN_CODE 77 LABELS python)
  return()
endif()

find_package(Python QUIET REQUIRED COMPONENTS Interpreter)
set(pytest ${Python_EXECUTABLE} -m pytest ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME python COMMAND ${pytest})
weft_add_emulated_test(python.emulator ${pytest} -k numpy_cuda)
set_tests_properties(python python.emulator PROPERTIES LABELS python ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
