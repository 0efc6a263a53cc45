# Brings Sluice in as HOW says (find, fetch or add), and enables CUDA WHEN (before, after or never).
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(checks.cmake)

if(WHEN STREQUAL "before")
  enable_language(CUDA)
endif()

settings(earlier)
if(HOW STREQUAL "find")
  find_package(sluice REQUIRED)
elseif(HOW STREQUAL "fetch")
  # [fetch]
  include(FetchContent)
  FetchContent_Declare(sluice GIT_REPOSITORY ${SLUICE_URL} GIT_TAG ${SLUICE_TAG})
  FetchContent_MakeAvailable(sluice)
  # [/fetch]
else()
  # [add]
  add_subdirectory(${SLUICE_FOLDER} sluice)
  # [/add]
endif()
check_settings(${earlier})
if(NOT HOW STREQUAL "find")
  check_only_the_library(${sluice_SOURCE_DIR})
endif()

if(WHEN STREQUAL "after")
  enable_language(CUDA)
endif()

if(WHEN STREQUAL "never")
  add_executable(first first.cpp)
else()
  add_executable(first first.cu)
endif()
target_link_libraries(first PRIVATE sluice::sluice)

# Never built: its command line shows that an older standard is raised.
get_target_property(source first SOURCES)
add_executable(older EXCLUDE_FROM_ALL ${source})
set_target_properties(older PROPERTIES CXX_STANDARD 17 CUDA_STANDARD 17)
target_link_libraries(older PRIVATE sluice::sluice)
