# One module for every CPython from 3.10 on, but a free-threaded one needs its own. The build's python/ folder can
# be imported as it is.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
add_library(weft_python MODULE core/algebra.c core/allocator.c core/array.c core/handle.c core/inverse.c core/lock.c
                               core/market.c core/matrix.c core/module.c core/sampled.c core/solve.c)
target_link_libraries(weft_python PRIVATE weft Python::Module)
target_compile_definitions(weft_python PRIVATE PY_SSIZE_T_CLEAN)
set(abi abi3)
if(Python_SOABI MATCHES "^cpython-[0-9]+t")
  set(abi ${Python_SOABI})
endif()
set(package ${PROJECT_BINARY_DIR}/python/weft)
set_target_properties(weft_python PROPERTIES PREFIX "" OUTPUT_NAME _core.${abi} INSTALL_RPATH $ORIGIN
                                             LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/weft weft/*.py)
foreach(module IN LISTS modules)
  configure_file(weft/${module} ${package}/${module} COPYONLY)
endforeach()

# What a wheel holds beside the Python files. It cannot hold the library's symbolic links.
install(TARGETS weft_python LIBRARY DESTINATION weft COMPONENT python EXCLUDE_FROM_ALL)
install(PROGRAMS $<TARGET_FILE:weft> DESTINATION weft RENAME $<TARGET_SONAME_FILE_NAME:weft>
        COMPONENT python EXCLUDE_FROM_ALL)
