add_subdirectory(io)

add_library(sluice_builtins STATIC builtins.cpp)
sluice_own_target(sluice_builtins)
target_link_libraries(sluice_builtins PUBLIC sluice::command sluice_io)

# The library sluice_<folder>, so that a test can build one pipeline alone.
function(sluice_pipeline folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK")
  sluice_sources(sources ${folder})
  add_library(sluice_${folder} STATIC ${sources})
  sluice_own_target(sluice_${folder})
  target_link_libraries(sluice_${folder} PUBLIC sluice::command sluice_io ${arg_LINK})
  target_link_libraries(sluice_builtins PUBLIC sluice_${folder})
endfunction()

sluice_pipeline(add)
