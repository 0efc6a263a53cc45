find_package(fmt REQUIRED)

sluice_sources(sources .)
add_library(sluice_io STATIC ${sources})
sluice_own_target(sluice_io)
target_include_directories(sluice_io PUBLIC ..)
target_link_libraries(sluice_io PUBLIC sluice::sluice PRIVATE fmt::fmt)
