find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

# Tests link these objects directly, to reach what the shared library hides.
file(GLOB sources CONFIGURE_DEPENDS base/*.c formats/*.c formats/*.cpp cpu/*.c api/*.c driver/pointer.c)
add_library(weft_objects OBJECT ${sources})
target_include_directories(weft_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_objects PUBLIC OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)
add_subdirectory(cpu/kernels)

file(GLOB cuda_sources CONFIGURE_DEPENDS driver/*.c cuda/*.c)
list(FILTER cuda_sources EXCLUDE REGEX "/(pointer|absent)\\.c$")
if(WEFT_CUDA)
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
set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
