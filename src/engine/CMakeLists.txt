find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

# Tests link these objects directly, to reach what the shared library hides.
file(GLOB sources CONFIGURE_DEPENDS base/*.c formats/*.c formats/*.cpp cpu/*.c cpu/csr/*.c cpu/dense/*.c
     cpu/layouts/*.c matrix/*.c solvers/*.c api/*.c driver/pointer.c)
add_library(weft_objects OBJECT ${sources})
target_include_directories(weft_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_objects PUBLIC OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)
add_subdirectory(cpu/layouts/kernels)

file(GLOB cuda_sources CONFIGURE_DEPENDS driver/*.c cuda/*.c cuda/*/*.c)
list(FILTER cuda_sources EXCLUDE REGEX "/(pointer|absent)\\.c$")
if(WEFT_CUDA)
  find_file(WEFT_CUBLAS_HEADER cublas_v2.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  find_file(WEFT_NVRTC_HEADER nvrtc.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  if(WEFT_CUBLAS_HEADER AND WEFT_NVRTC_HEADER)
    list(FILTER cuda_sources EXCLUDE REGEX "/toolkit_absent\\.c$")
  else()
    message(STATUS "Weft: without cuBLAS and NVRTC (their headers were not found)")
    list(FILTER cuda_sources EXCLUDE REGEX "/(cublas|compiler)\\.c$")
  endif()
  set_source_files_properties(driver/cublas.c driver/compiler.c PROPERTIES COMPILE_DEFINITIONS
    "WEFT_TOOLKIT_MAJOR=\"${CUDAToolkit_VERSION_MAJOR}\";WEFT_TOOLKIT_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
  target_sources(weft_objects PRIVATE ${cuda_sources})
  list(JOIN WEFT_ARCHITECTURES , architectures)
  set_source_files_properties(driver/device.c PROPERTIES COMPILE_DEFINITIONS WEFT_ARCHITECTURES=${architectures})
  target_include_directories(weft_objects PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(weft_objects SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(weft_objects PRIVATE cuda/absent.c)
endif()

add_library(weft SHARED)
add_library(weft::weft ALIAS weft)
target_link_libraries(weft PRIVATE weft_objects)
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(weft PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# A CUDA graph calls back into the library when it is destroyed, which may be after a dlclose.
target_link_options(weft PRIVATE LINKER:-z,nodelete)
set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
