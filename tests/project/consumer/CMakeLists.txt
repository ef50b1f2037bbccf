# A user's project, built against an installed Weft.
cmake_minimum_required(VERSION 3.22)
project(consumer C)

find_package(weft 0.1 REQUIRED)
add_executable(multiply ../../../examples/multiply.c)
target_link_libraries(multiply PRIVATE weft::weft)
