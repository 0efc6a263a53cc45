find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(course_job STATIC support/job.cpp support/kernel.cu support/model.cpp)
target_include_directories(course_job PUBLIC .)
target_link_libraries(course_job PUBLIC sluice::sluice PRIVATE fmt::fmt)
# So that a race report names a file as the lessons' pages do. ccache may make paths relative.
target_compile_options(course_job PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=;-fmacro-prefix-map=../=>")
sluice_own_target(course_job)

function(course_library name)
  add_library(${name} STATIC ${ARGN})
  sluice_own_target(${name})
  target_link_libraries(${name} PUBLIC course_job PRIVATE fmt::fmt)
endfunction()

course_library(course_lesson support/lesson.cpp)

# Plain CUDA is linked with one of these two: the stand-in, or a real GPU's kernels.
sluice_sources(sources stand_in watch)
course_library(course_stand_in ${sources} kit/requests.cpp kit/tasks.cpp)
target_include_directories(course_stand_in BEFORE PUBLIC stand_in/include kit)
if(SLUICE_HAS_CUDA)
  add_library(course_kernels STATIC kit/kernels.cu)
  sluice_compile_options(course_kernels)
  target_include_directories(course_kernels PUBLIC kit)
  target_link_libraries(course_kernels PUBLIC CUDA::cudart_static)
endif()

# course_program(NAME SOURCE LIBRARY...)
add_custom_target(lessons)
function(course_program name source)
  add_executable(${name} ${source})
  sluice_own_target(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(lessons ${name})
endfunction()

# A lesson's `main`, with one of the three ways to run it.
function(course_main kind)
  course_library(course_on_${kind} support/main.cpp support/on_${kind}.cpp)
  target_link_libraries(course_on_${kind} PUBLIC course_lesson ${ARGN})
endfunction()

course_main(sluice)
course_main(stand_in course_stand_in)
if(SLUICE_HAS_CUDA)
  course_main(gpu course_kernels)
  course_program(lessons_plain_cuda plain_cuda.cu sluice::sluice course_kernels)
  sluice_plain_program(frames inherited/frames.cu)
endif()

# A lesson in plain CUDA is built twice: lesson_NN simulates, and lesson_NN_gpu measures.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} [0-9][0-9]_*)
foreach(source IN LISTS sources)
  string(SUBSTRING ${source} 0 2 number)
  file(STRINGS ${source} plain REGEX "^#include \"support/plain.hpp\"")
  if(NOT plain)
    course_program(lesson_${number} ${source} course_on_sluice)
    continue()
  endif()
  course_program(lesson_${number} ${source} course_on_stand_in)
  if(SLUICE_HAS_CUDA)
    course_program(lesson_${number}_gpu ${source} course_on_gpu)
    add_dependencies(lesson_${number} lesson_${number}_gpu)
  endif()
endforeach()
target_compile_definitions(lesson_14 PRIVATE COURSE_CAPTURES="${CMAKE_CURRENT_SOURCE_DIR}/captures")

# Never built, but it gives editors and linters the flags with which the grader compiles these files.
sluice_sources(sources exercises solutions)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_library(course_exercises OBJECT EXCLUDE_FROM_ALL ${sources} kit/main.cpp)
sluice_compile_options(course_exercises)
target_link_libraries(course_exercises PRIVATE course_stand_in)

# The grader loads a submission as a shared library, which may call anything in these three.
sluice_sources(sources grader)
add_executable(grade ${sources})
sluice_own_target(grade)
target_link_libraries(grade PRIVATE course_stand_in fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_target_properties(grade PROPERTIES ENABLE_EXPORTS ON
                      LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,sluice,course_job,course_stand_in")
# What grader/submission.py needs to know of this build. Only g++ has the flags that it uses.
file(GENERATE OUTPUT compiler.txt CONTENT
     "$<IF:$<STREQUAL:${CMAKE_CXX_COMPILER_ID},GNU>,${CMAKE_CXX_COMPILER},g++>\n-DSLUICE_HAS_CUDA=$<BOOL:${SLUICE_HAS_CUDA}>\n")
