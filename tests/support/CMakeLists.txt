# Samples, buffers and checked multiplies. A program that uses these links weft or weft_objects too.
add_library(weft_support STATIC buffer.c calls.c sample.c trial.c)
target_include_directories(weft_support PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/src/engine)
target_link_libraries(weft_support PUBLIC weft_check ${CMAKE_DL_LIBS} m)
if(WEFT_CUDA)
  target_sources(weft_support PRIVATE gpu.c)
  target_include_directories(weft_support SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(weft_support PRIVATE gpu_absent.c)
endif()

add_library(weft_one_engine OBJECT one_engine.c)
target_link_libraries(weft_one_engine PRIVATE weft_support)
