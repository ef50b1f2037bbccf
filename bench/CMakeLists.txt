find_package(OpenMP REQUIRED COMPONENTS C)

# Everything but main(), so that tests can link it too.
file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/(platform_cuda|cublas|cusparse|cusparse_absent)\\.c$")
add_library(weft_tool_parts STATIC ${sources})
target_include_directories(weft_tool_parts PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(weft_tool_parts PUBLIC weft OpenMP::OpenMP_C m)

if(WEFT_CUDA)
  find_file(WEFT_CUSPARSE_HEADER cusparse.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  target_sources(weft_tool_parts PRIVATE measure/platform_cuda.c $<$<BOOL:${WEFT_CUBLAS_HEADER}>:measure/cublas.c>
                 measure/$<IF:$<BOOL:${WEFT_CUSPARSE_HEADER}>,cusparse.c,cusparse_absent.c>)
  if(WEFT_CUSPARSE_HEADER)
    cmake_path(GET WEFT_CUSPARSE_HEADER PARENT_PATH cusparse_folder)
  endif()
  target_include_directories(weft_tool_parts SYSTEM PRIVATE ${cusparse_folder} ${CUDAToolkit_INCLUDE_DIRS})
  weft_compile_module(rewrite ${CMAKE_CURRENT_SOURCE_DIR}/measure/rewrite.cu)
  set(image ${WEFT_KERNEL_DIRECTORY}/rewrite.fatbin)
  set_source_files_properties(measure/platform_cuda.c PROPERTIES OBJECT_DEPENDS ${image}
                                                                 COMPILE_DEFINITIONS BENCH_REWRITE_IMAGE="${image}")
  target_compile_definitions(weft_tool_parts PRIVATE BENCH_CUDA BENCH_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  target_compile_definitions(weft_tool_parts PRIVATE $<$<BOOL:${WEFT_CUBLAS_HEADER}>:BENCH_CUBLAS>)
  target_link_libraries(weft_tool_parts PRIVATE ${CMAKE_DL_LIBS})
endif()

# The peer is compiled as a user who wants speed would compile it.
set_source_files_properties(measure/platform_cpu.c PROPERTIES COMPILE_OPTIONS
                            "-O3;-ffp-contract=fast")

# The report's style sheet, as the bytes of a C array.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css)
file(READ report/page.css style HEX)
string(REGEX REPLACE ".." "0x\\0," style ${style})
file(CONFIGURE OUTPUT page_css.inc CONTENT "${style}\n")

add_executable(weft_tool main.c)
target_link_libraries(weft_tool PRIVATE weft_tool_parts)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(weft_tool PROPERTIES OUTPUT_NAME weft INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS weft_tool)
