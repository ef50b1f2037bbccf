foreach(example interpolate multiply pagerank power_iteration)
  add_executable(example_${example} ${example}.c)
  target_link_libraries(example_${example} PRIVATE weft::weft)
endforeach()
