if(NOT TARGET slurm_logic)
  if(DEFINED ENV{CI})
    message(FATAL_ERROR "CI may not skip the Slurm tests, but Slurm's headers were not found")
  endif()
  return()
endif()

sluarun_test(slurm_logic_test SOURCES logic_test.cpp LINK slurm_logic test_support)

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

sluarun_test(slurm_cluster_test
  SOURCES cluster.cpp cluster_commands.cpp job_test.cpp node_test.cpp
  LINK test_support
  NEEDS prep_sluarun spank_sluarun sluarun sluarun-supervisor sluarun-forkserver clear_network)
target_compile_definitions(slurm_cluster_test PRIVATE
  SLURM_PREFIX="${slurm_prefix}" SLURM_PLUGIN_DIR="${SLURM_PLUGIN_DIR}"
  CLEAR_NETWORK="$<TARGET_FILE:clear_network>")
