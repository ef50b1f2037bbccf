add_library(weft_check OBJECT check.c)
target_include_directories(weft_check PUBLIC . ${PROJECT_SOURCE_DIR}/include)

# Each folder here with a CMakeLists.txt is one suite.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
