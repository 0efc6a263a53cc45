# Several devices, and several ranks under the real mpirun.

set(mpirun "")
if(TARGET sluice_mpi)
  set(mpirun ${MPIEXEC_EXECUTABLE})
  execute_process(COMMAND ${mpirun} --version OUTPUT_VARIABLE launcher ERROR_QUIET)
  if(launcher MATCHES "Open MPI|OpenRTE")
    # One machine needs no network, and is quicker to start without looking for one. The other
    # ranks of a failed job have ended, and need no second of grace.
    list(APPEND mpirun --quiet --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader
                       --mca btl_vader_single_copy_mechanism none --mca odls_base_sigkill_timeout 0)
    execute_process(COMMAND id -u OUTPUT_VARIABLE user OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(user STREQUAL 0)
      list(APPEND mpirun --allow-run-as-root)
    endif()
  endif()

  add_executable(test_mpi core/mpi/team.cu)
  sluice_own_target(test_mpi)
  target_link_libraries(test_mpi PRIVATE sluice_test_support sluice::mpi)
  foreach(ranks 1 2 3)
    add_test(NAME mpi.${ranks} COMMAND ${mpirun} -n ${ranks} $<TARGET_FILE:test_mpi>)
  endforeach()
  sluice_gpu_test(mpi ${mpirun} -n 2 $<TARGET_FILE:test_mpi> --gpu)
  set_tests_properties(mpi.1 mpi.2 mpi.3 mpi.gpu PROPERTIES TIMEOUT 120)
else()
  message(STATUS "No sluice::mpi: the tests under mpirun are skipped")
endif()

if(SLUICE_BUILD_COMMAND)
  sluice_test(scaling GPU LINK sluice_builtins)
  list(JOIN mpirun " " mpirun)
  target_compile_definitions(test_scaling PRIVATE SLUICE_MPIRUN="${mpirun}"
                                                  SLUICE_BINARY="$<TARGET_FILE:sluice_main>")
  add_dependencies(test_scaling sluice_main)
endif()
