# Finds nvcc, and defines weft_add_kernels().
set(WEFT_CUDA_ARCHITECTURES all CACHE STRING "all, native, or compute capabilities such as 80;90")

find_package(CUDAToolkit 12.0 QUIET)
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(nvcc_found ON)
else()
  set(nvcc_found OFF)
endif()
if(NOT DEFINED WEFT_CUDA)
  set(WEFT_CUDA ${nvcc_found}) # not cached, so a toolkit installed later is picked up
elseif(WEFT_CUDA AND NOT nvcc_found)
  message(FATAL_ERROR "WEFT_CUDA needs nvcc from CUDA 12 or later: put it on PATH or set CUDAToolkit_ROOT")
endif()
if(NOT WEFT_CUDA)
  message(STATUS "Weft: CPU only (WEFT_CUDA is off, or nvcc from CUDA 12 or later was not found)")
  return()
endif()

# The fewest that cover every GPU: machine code also runs on the later minor versions of its major version.
# Jetson Orin, 8.7, is the exception both ways, and comes only with an Arm processor.
function(weft_all_architectures result)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(FILTER known INCLUDE REGEX "^(75|80|87|90|100|110|120)$")
  if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    list(REMOVE_ITEM known 87)
  endif()
  list(SORT known COMPARE NATURAL)
  set(${result} ${known} PARENT_SCOPE)
endfunction()

# Those of them that serve this machine's GPUs, or the oldest if it has none.
function(weft_native_architectures result)
  weft_all_architectures(all)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE gpus ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]\n" gpus "${gpus}")
  list(TRANSFORM gpus REPLACE "[.\n]" "")
  if(NOT gpus)
    set(gpus 0)
  endif()
  foreach(gpu IN LISTS gpus)
    list(GET all 0 best)
    foreach(architecture IN LISTS all)
      if(architecture EQUAL gpu OR (architecture LESS gpu AND NOT architecture EQUAL 87))
        set(best ${architecture})
      endif()
    endforeach()
    list(APPEND chosen ${best})
  endforeach()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

if(WEFT_CUDA_ARCHITECTURES MATCHES "^(all)?$")
  weft_all_architectures(WEFT_ARCHITECTURES)
elseif(WEFT_CUDA_ARCHITECTURES STREQUAL native)
  weft_native_architectures(WEFT_ARCHITECTURES)
elseif(WEFT_CUDA_ARCHITECTURES MATCHES "^[0-9;]+$")
  set(WEFT_ARCHITECTURES ${WEFT_CUDA_ARCHITECTURES})
else()
  message(FATAL_ERROR "WEFT_CUDA_ARCHITECTURES is all, native, or a list such as 80;90")
endif()
list(REMOVE_DUPLICATES WEFT_ARCHITECTURES)
list(SORT WEFT_ARCHITECTURES COMPARE NATURAL)
list(GET WEFT_ARCHITECTURES -1 newest)
message(STATUS "Weft: CUDA ${CUDAToolkit_VERSION}, architectures ${WEFT_ARCHITECTURES} and PTX for ${newest}")

set(WEFT_KERNEL_DIRECTORY ${PROJECT_BINARY_DIR}/kernels)
set(WEFT_KERNEL_INCLUDES ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/engine)
file(MAKE_DIRECTORY ${WEFT_KERNEL_DIRECTORY})

# A multiply and an add are fused only where the source says fma(), so every architecture rounds alike.
list(TRANSFORM WEFT_KERNEL_INCLUDES PREPEND -I OUTPUT_VARIABLE WEFT_NVCC_FLAGS)
list(APPEND WEFT_NVCC_FLAGS --fatbin -x cu -std=c++17 --fmad=false -Xfatbin=-compress-all
     -gencode=arch=compute_${newest},code=compute_${newest})
foreach(architecture IN LISTS WEFT_ARCHITECTURES)
  list(APPEND WEFT_NVCC_FLAGS -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
# The sanitizers see kernels only on the emulator, so their machine code need not be fast.
if(WEFT_SANITIZE AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13.0)
  list(APPEND WEFT_NVCC_FLAGS -Ofc=max)
endif()
if(WEFT_WERROR)
  list(APPEND WEFT_NVCC_FLAGS -Werror=all-warnings)
endif()

# Compiles `source` into kernels/`module`.fatbin, and notes it for the emulator.
function(weft_compile_module module source)
  set(image ${WEFT_KERNEL_DIRECTORY}/${module}.fatbin)
  add_custom_command(
    OUTPUT ${image}
    COMMAND ${CMAKE_CUDA_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} ${WEFT_NVCC_FLAGS} ${ARGN}
            -MD -MF ${image}.d -o ${image} ${source}
    DEPENDS ${source}
    DEPFILE ${image}.d
    COMMENT "Building kernels ${module}"
    VERBATIM)
  set_property(GLOBAL APPEND PROPERTY WEFT_MODULES ${module})
  set_property(GLOBAL PROPERTY WEFT_MODULE_${module} ${source} ${ARGN})
endfunction()

# weft_add_kernels(FILE [TYPED [PRECISIONS f32 ...]] [INTO target])
#
# Compiles a file whose stem is NAME, and embeds it in the library, or in another target. Host code includes "modules/NAME.h",
# which declares `module NAME_module`. With TYPED the file is compiled once a precision, with PRECISION
# defined as f32, f64 and so on, and the header declares `module NAME_modules[]`, indexed by weft_type. PRECISIONS
# may also name f16 and bf16, which kernels/common/scalar.cuh explains.
function(weft_add_kernels file)
  cmake_parse_arguments(PARSE_ARGV 1 arg TYPED INTO PRECISIONS)
  if(NOT arg_PRECISIONS)
    set(arg_PRECISIONS ${WEFT_PRECISIONS})
  endif()
  if(NOT arg_INTO)
    set(arg_INTO weft_objects)
  endif()
  cmake_path(GET file STEM name)
  cmake_path(ABSOLUTE_PATH file OUTPUT_VARIABLE source)
  if(arg_TYPED)
    set(object "${name}_modules[STORED_TYPE_COUNT]")
    foreach(precision IN LISTS arg_PRECISIONS)
      weft_compile_module(${name}_${precision} ${source} -DPRECISION=${precision})
      list(APPEND modules ${name}_${precision})
      string(TOUPPER WEFT_${precision} type)
      string(APPEND value "[${type}] = {.image = ${name}_${precision}_image}, ")
    endforeach()
  else()
    set(object ${name}_module)
    weft_compile_module(${name} ${source})
    set(modules ${name})
    set(value ".image = ${name}_image")
  endif()
  foreach(module IN LISTS modules)
    list(APPEND images ${WEFT_KERNEL_DIRECTORY}/${module}.fatbin)
    string(APPEND embedded "EMBED(${module}_image, \"${WEFT_KERNEL_DIRECTORY}/${module}.fatbin\");\n")
  endforeach()

  set(generated ${PROJECT_BINARY_DIR}/generated)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.h.in ${generated}/modules/${name}.h @ONLY)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/module.c.in ${generated}/modules/${name}.c @ONLY)
  set_source_files_properties(${generated}/modules/${name}.c PROPERTIES OBJECT_DEPENDS "${images}")
  add_library(weft_module_${name} STATIC ${generated}/modules/${name}.c)
  target_include_directories(weft_module_${name} PUBLIC ${generated} PRIVATE ${WEFT_KERNEL_INCLUDES})
  target_include_directories(weft_module_${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${arg_INTO} PUBLIC weft_module_${name})
endfunction()
