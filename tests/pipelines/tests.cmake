# The built-ins and their file formats; and the image filters against NPP and OpenCV, where installed.

find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)
sluice_test(pipelines GPU LINK sluice_builtins)
# Under a sanitizer it is the longest test, so it starts first.
set_tests_properties(pipelines PROPERTIES COST 200)
sluice_test(pipelines/io LINK sluice_io JPEG::JPEG ZLIB::ZLIB $<$<BOOL:${SLUICE_HAS_TIFF}>:TIFF::TIFF>)
target_include_directories(test_io PRIVATE ${PROJECT_SOURCE_DIR}/pipelines)
target_compile_definitions(test_io PRIVATE ZLIB_CONST SLUICE_HAS_TIFF=$<BOOL:${SLUICE_HAS_TIFF}>)

if(TARGET CUDA::nppif)
  sluice_test(npp GPU LINK sluice_box CUDA::nppif CUDA::nppc)
  set_tests_properties(npp PROPERTIES DISABLED ON)
else()
  sluice_skipped_test(npp.gpu "there is no NPP")
  set_tests_properties(npp.gpu PROPERTIES LABELS gpu)
endif()

function(sluice_has_cv2 result python)
  execute_process(COMMAND ${python} -c "import cv2" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# A distribution's cv2 is often not in the first python3 on the path.
find_program(SLUICE_OPENCV_PYTHON python3 VALIDATOR sluice_has_cv2)
set(opencv_test python3)
if(SLUICE_OPENCV_PYTHON)
  set(opencv_test ${SLUICE_OPENCV_PYTHON})
endif()
# Whole commands on folders, pipes and files of other programs. They watch the memory that a command
# takes, which a sanitizer would hide.
if(NOT SLUICE_SANITIZE)
  foreach(name each formats pipes)
    set(command ${opencv_test} -B ${CMAKE_CURRENT_SOURCE_DIR}/files/test_${name}.py)
    add_test(NAME files.${name} COMMAND ${command})
    sluice_gpu_test(files.${name} ${command} --gpu)
    set_tests_properties(files.${name} files.${name}.gpu PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
      "SLUICE_BINARY=$<TARGET_FILE:sluice_main>;SLUICE_HAS_TIFF=$<BOOL:${SLUICE_HAS_TIFF}>")
  endforeach()
endif()

list(APPEND opencv_test ${CMAKE_CURRENT_SOURCE_DIR}/opencv/test_opencv.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sluice)
add_test(NAME opencv COMMAND ${opencv_test})
set_tests_properties(opencv PROPERTIES SKIP_RETURN_CODE 77)
sluice_gpu_test(opencv ${opencv_test} --gpu)
