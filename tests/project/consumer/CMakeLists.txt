# A user's project, built against an installed Weft or one that it fetches.
cmake_minimum_required(VERSION 3.22)
project(consumer C)

if(WEFT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG ${WEFT_COMMIT})
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft 0.1 REQUIRED)
endif()
add_executable(multiply ../../../examples/multiply.c)
target_link_libraries(multiply PRIVATE weft::weft)
