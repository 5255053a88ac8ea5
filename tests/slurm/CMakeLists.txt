if(NOT TARGET slurm_logic)
  if(DEFINED ENV{CI})
    message(FATAL_ERROR "CI may not skip the Slurm tests, but Slurm's headers were not found")
  endif()
  return()
endif()

sluarun_test(slurm_logic_test
  SOURCES admin_comment_test.cpp drain_book_test.cpp job_cache_test.cpp seal_test.cpp
          site_settings_test.cpp step_cgroup_test.cpp
  LINK slurm_logic test_support)

# A daemon that was built without a sanitizer cannot load a plugin that was built with one.
if(SLUARUN_SANITIZE)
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
  CLEAR_NETWORK="$<TARGET_FILE:clear_network>")
add_dependencies(slurm_cluster
  prep_sluarun spank_sluarun sluarun sluarun-supervisor sluarun-forkserver clear_network)

sluarun_test(slurm_cluster_test
  SOURCES job_test.cpp node_test.cpp step_test.cpp upset_test.cpp
  LINK slurm_cluster)
