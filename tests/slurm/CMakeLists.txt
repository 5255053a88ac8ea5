if(NOT TARGET slurm_logic)
  if(DEFINED ENV{CI})
    message(FATAL_ERROR "CI may not skip the Slurm tests, but Slurm's headers were not found")
  endif()
  return()
endif()

sluarun_test(slurm_logic_test
  SOURCES admin_comment_test.cpp drain_state_test.cpp job_cache_test.cpp job_start_test.cpp
          node_holds_test.cpp seal_test.cpp site_settings_test.cpp step_cgroup_test.cpp
  LINK slurm_logic test_support)

# A daemon can load a plugin that was built with ASan if it has ASan's library preloaded. TSan would
# report Slurm's own threads.
if(SLUARUN_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE sanitizer_library OUTPUT_STRIP_TRAILING_WHITESPACE)
elseif(SLUARUN_SANITIZE)
  return()
endif()

cmake_path(GET SLURM_INCLUDE_DIR PARENT_PATH slurm_prefix)
find_library(SLURM_LIBRARY slurm HINTS ${slurm_prefix}/lib ${slurm_prefix}/lib64 REQUIRED)
cmake_path(GET SLURM_LIBRARY PARENT_PATH slurm_libraries)

add_executable(clear_network clear_network.c)
target_include_directories(clear_network SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(clear_network PRIVATE ${SLURM_LIBRARY})

# Debian's name for the folder of Slurm's own plugins, or everyone else's.
find_path(SLURM_PLUGIN_DIR prep_script.so NO_DEFAULT_PATH
          PATHS ${slurm_libraries}/slurm-wlm ${slurm_libraries}/slurm)

add_library(slurm_cluster STATIC cluster.cpp cluster_commands.cpp)
target_link_libraries(slurm_cluster PUBLIC test_support GTest::gmock)
target_compile_options(slurm_cluster PRIVATE -O0)
target_compile_definitions(slurm_cluster PRIVATE
  SLUARUN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" SLUARUN_BUILD_DIR="${PROJECT_BINARY_DIR}"
  SLURM_PREFIX="${slurm_prefix}" SLURM_PLUGIN_DIR="${SLURM_PLUGIN_DIR}"
  SANITIZER_LIBRARY="${sanitizer_library}" CLEAR_NETWORK="$<TARGET_FILE:clear_network>")
add_dependencies(slurm_cluster
  prep_sluarun spank_sluarun sluarun sluarun-supervisor sluarun-forkserver clear_network)

sluarun_test(slurm_cluster_test
  SOURCES accounting_test.cpp doctor_test.cpp hold_test.cpp job_test.cpp node_test.cpp
          step_test.cpp upset_test.cpp
  LINK slurm_cluster)
gtest_discover_tests(slurm_cluster_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  TEST_PREFIX default_scheduler.
  PROPERTIES TIMEOUT 300 LABELS slurm_default_scheduler ENVIRONMENT SLUARUN_TEST_DEFAULT_SCHEDULER=1)

sluarun_test(slurm_outage_test SOURCES outage_test.cpp LINK slurm_cluster TIMEOUT 900)

sluarun_test(slurm_campaign SOURCES campaign_ledger.cpp campaign_ledger_test.cpp campaign_test.cpp
             LINK slurm_cluster TIMEOUT 900)

# Stands in for a daemon, and for the auth plugin from which ours learns the daemon's version.
add_executable(fake_daemon fake_daemon.c)
set_target_properties(fake_daemon PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)
target_include_directories(fake_daemon SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(fake_daemon PRIVATE ${SLURM_LIBRARY} ${CMAKE_DL_LIBS})
add_library(auth_fake MODULE auth_fake.c)
set_target_properties(auth_fake PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
sluarun_shell_test(plugin_loading loading_test.sh
  any_micro_release_is_claimed_and_no_other_major_one
  it_refuses_to_load_where_it_cannot_tell_the_daemon
  it_refuses_to_load_in_a_controller_that_lacks_a_symbol)
