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

course_library(course_lesson support/lesson.cpp support/main.cpp)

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

add_custom_target(lessons)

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
