# core/ and pipelines/ mirror the sources. The other folders test the whole product in one respect each.

find_package(doctest REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
# Debian's IPython imports only in Debian's Python.
find_program(SLUICE_PYTHON python3 HINTS /usr/bin)

add_subdirectory(benchmarks)

# The tests' own host code takes far longer to optimise fully than to run. This leaves the benchmarks,
# the libraries and all kernels as they are.
string(REPLACE -O3 -Og CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
string(REPLACE -O3 -Xcompiler=-Og CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
set(sluice_header_owner sluice_test_headers)

sluice_sources(sources support)
add_library(sluice_test_support STATIC ${sources})
sluice_own_target(sluice_test_support)
target_include_directories(sluice_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/core/src)
target_compile_definitions(sluice_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(sluice_test_support PUBLIC sluice::sluice doctest::doctest)

# What ctest runs, but for the examples and the lessons.
add_custom_target(test_programs)

# A ctest entry that needs a GPU, and is reported as skipped where there is none.
function(sluice_gpu_test name)
  add_test(NAME ${name}.gpu COMMAND ${ARGN})
  set_tests_properties(${name}.gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
endfunction()

# Stands in for a test that cannot be built here.
function(sluice_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endfunction()

# The test program test_NAME, from the sources directly in a folder. NAME is the folder's own unless
# given. With GPU, its suites also run on the cuda backend.
function(sluice_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "NAME" "LINK")
  set(name ${arg_NAME})
  if(NOT name)
    cmake_path(GET folder FILENAME name)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
  add_executable(test_${name} ${sources})
  sluice_own_target(test_${name})
  target_link_libraries(test_${name} PRIVATE sluice_test_support ${arg_LINK})
  add_dependencies(test_programs test_${name})
  add_test(NAME ${name} COMMAND test_${name})
  if(arg_GPU)
    sluice_gpu_test(${name} test_${name} --gpu)
  endif()
endfunction()

include(core/tests.cmake)
include(scaling/tests.cmake)
if(SLUICE_BUILD_COMMAND)
  include(pipelines/tests.cmake)
  include(diagnose/tests.cmake)
  if(SLUICE_HAS_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.9)
    sluice_skipped_test(released_api "nvcc before 12.9 cannot compile a loop over a braced list in this test")
  else()
    sluice_test(released/api NAME released_api LINK sluice::command sluice::io sluice::ops $<TARGET_NAME_IF_EXISTS:sluice_mpi>)
    target_compile_definitions(test_released_api PRIVATE SLUICE_HAS_MPI=$<TARGET_EXISTS:sluice_mpi>
                               SLUICE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/released/samples")
  endif()
  set_tests_properties(released_api PROPERTIES LABELS example)
  if(SLUICE_SANITIZE MATCHES fuzzer)
    add_subdirectory(fuzz)
  endif()
endif()
include(released/tests.cmake)

sluice_test(threads GPU)
sluice_test(faults GPU)
sluice_gpu_test(faults.trap test_faults --gpu --no-skip "--test-case=a kernel that traps*")

sluice_test(properties GPU)
find_package(rapidcheck QUIET)
target_compile_definitions(test_properties PRIVATE SLUICE_HAS_RAPIDCHECK=$<BOOL:${rapidcheck_FOUND}>)
if(rapidcheck_FOUND)
  target_link_libraries(test_properties PRIVATE rapidcheck)
else()
  message(STATUS "No RapidCheck: the property tests run their fixed cases only")
endif()

# It takes the backend that it finds, as the examples and the released API's test do.
add_executable(test_exit exit/in_a_static.cu)
sluice_own_target(test_exit)
target_link_libraries(test_exit PRIVATE sluice::sluice)
add_dependencies(test_programs test_exit)
add_test(NAME exit COMMAND test_exit)
set_tests_properties(exit PROPERTIES LABELS example)

# Writes the files that page/run opens in a browser.
add_executable(sample_pages page/sample_pages.cpp)
sluice_own_target(sample_pages)
target_include_directories(sample_pages PRIVATE .)
target_link_libraries(sample_pages PRIVATE sluice::sluice)

add_test(NAME includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/structure/includes.py)
add_test(NAME no_case_selected COMMAND test_trace "--test-case=no case has this name")
set_tests_properties(no_case_selected PROPERTIES WILL_FAIL ON)

# A teacher may have deleted them, since they hold solutions.
if(TARGET grade AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/lessons)
  include(lessons/tests.cmake)
endif()
include(docs/tests.cmake)
include(toolchains/tests.cmake)

# The longest go first, so that no core idles at the end.
set_tests_properties(properties pipeline PROPERTIES COST 100)
