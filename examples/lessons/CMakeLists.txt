find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(course_job STATIC support/job.cpp support/kernel.cu support/model.cpp)
target_include_directories(course_job PUBLIC .)
target_link_libraries(course_job PUBLIC sluice::sluice PRIVATE fmt::fmt)
# So that a race report names a file as the lessons' pages do. ccache may make paths relative.
target_compile_options(course_job PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=;-fmacro-prefix-map=../=>")

add_library(course_lesson STATIC support/lesson.cpp support/main.cpp)
add_library(course_grader STATIC grader/exercises.cpp grader/grade.cpp)
sluice_own_target(course_job)
foreach(library course_lesson course_grader)
  sluice_own_target(${library})
  target_link_libraries(${library} PUBLIC course_job PRIVATE fmt::fmt)
endforeach()

add_custom_target(lessons)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} [0-9][0-9]_*)
foreach(source IN LISTS sources)
  string(SUBSTRING ${source} 0 2 number)
  add_executable(lesson_${number} ${source})
  sluice_own_target(lesson_${number})
  target_link_libraries(lesson_${number} PRIVATE course_lesson)
  add_dependencies(lessons lesson_${number})
endforeach()

if(SLUICE_HAS_CUDA)
  add_executable(lessons_plain_cuda plain_cuda.cu)
  sluice_own_target(lessons_plain_cuda)
  target_link_libraries(lessons_plain_cuda PRIVATE sluice::sluice)
  add_dependencies(lessons lessons_plain_cuda)
endif()

# All of the grader but the file to grade, so that a failure to build it is not put down to the student.
add_library(course_grader_main STATIC grader/main.cpp)
sluice_own_target(course_grader_main)
target_link_libraries(course_grader_main PUBLIC course_grader PRIVATE nlohmann_json::nlohmann_json)

# The script `course` makes submission.cpp include the file to grade. A warning there is no error.
set(submission ${CMAKE_CURRENT_BINARY_DIR}/submission.cpp)
if(NOT EXISTS ${submission})
  file(WRITE ${submission} "#include \"exercises/03_streams.cpp\"\n")
endif()
add_executable(grade EXCLUDE_FROM_ALL ${submission})
set_source_files_properties(${submission} PROPERTIES COMPILE_OPTIONS -Wno-error)
sluice_own_target(grade)
target_link_libraries(grade PRIVATE course_grader_main)

# Never built, but it gives editors and linters the flags for these files.
sluice_sources(sources exercises solutions)
add_library(course_exercises OBJECT EXCLUDE_FROM_ALL ${sources})
sluice_compile_options(course_exercises)
target_link_libraries(course_exercises PRIVATE course_job)
