sluarun_test(supervisor_rules_test
  SOURCES history_file_test.cpp lease_pools_test.cpp record_cutter_test.cpp run_life_test.cpp
          scheduling_test.cpp scratch_journal_test.cpp
  LINK supervisor rapidcheck test_support)

sluarun_test(script_tools_test
  SOURCES exec_test.cpp http_test.cpp lease_test.cpp scratch_test.cpp
  LINK host_test_support)

sluarun_test(supervisor_test
  SOURCES
    fork_test.cpp
    journal_test.cpp
    kill_test.cpp
    output_test.cpp
    reconcile_test.cpp
    reload_test.cpp
    requests_test.cpp
    runs_test.cpp
    service_test.cpp
    stall_test.cpp
    verdict_test.cpp
    waiting_test.cpp
  LINK host_test_support fork_messages
  NEEDS posix_module hanging_files
  # While so many processes exit, any other on the machine can take seconds to die.
  ALONE Runs.TwoThousandCallsSleepAtOnce*)

# Loaded into the programs under test.
foreach(module posix_module hanging_files)
  add_library(${module} MODULE ${module}.c)
  set_target_properties(${module} PROPERTIES C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  string(TOUPPER ${module} macro)
  target_compile_definitions(supervisor_test PRIVATE ${macro}="$<TARGET_FILE:${module}>")
endforeach()
target_include_directories(posix_module SYSTEM PRIVATE ${Lua_INCLUDE_DIR})
