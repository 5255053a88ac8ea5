set(SLURM_PREFIX "" CACHE PATH "Where the Slurm to build the plugins for is installed")

# Looked for anew each time, so that a changed prefix counts.
unset(SLURM_INCLUDE_DIR CACHE)
if(SLURM_PREFIX)
  find_path(SLURM_INCLUDE_DIR slurm/spank.h PATHS ${SLURM_PREFIX}/include NO_DEFAULT_PATH REQUIRED)
else()
  find_path(SLURM_INCLUDE_DIR slurm/spank.h)
endif()
if(NOT SLURM_INCLUDE_DIR)
  message(STATUS "Slurm's headers were not found, so its plugins are not built")
  return()
endif()

# What needs no Slurm to run, and is tested without one.
add_library(slurm_logic STATIC
  controller/drain_state.cpp
  controller/node_holds.cpp
  node/job_cache.cpp
  node/step_cgroup.cpp
  shared/admin_comment.cpp
  shared/drain_reason.cpp
  shared/job_start.cpp
  shared/seal.cpp
  shared/site_settings.cpp
)
target_link_libraries(slurm_logic PUBLIC client protocol Sodium)

# Slurm's functions come from the daemon that loads the plugin, so libslurm is not linked.
add_library(slurm_api STATIC shared/daemon.cpp shared/job_info.cpp shared/requests.cpp)
target_include_directories(slurm_api SYSTEM PUBLIC ${SLURM_INCLUDE_DIR})
target_link_libraries(slurm_api PUBLIC slurm_logic)

set_target_properties(slurm_logic slurm_api PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(sluarun_slurm_plugin kind folder)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${kind}.map)
  add_library(${kind}_sluarun MODULE ${folder}/${kind}_plugin.cpp ${ARGN})
  set_target_properties(${kind}_sluarun PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
  target_link_libraries(${kind}_sluarun PRIVATE slurm_api static_runtime)
  # With -z now, a daemon that lacks a function refuses the plugin and names it, and does not crash.
  target_link_options(${kind}_sluarun PRIVATE
    LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:-z,now)
endfunction()

sluarun_slurm_plugin(prep controller
  controller/comment_restorer.cpp
  controller/comment_writer.cpp
  controller/controller_session.cpp
  controller/controller_session_end.cpp
  controller/controller_session_owner.cpp
  controller/controller_session_start.cpp
  controller/forgotten_launch.cpp
  controller/node_drainer.cpp
  controller/plugin_version.cpp
  controller/prep_calls.cpp
  controller/slurmctld.cpp
)
sluarun_slurm_plugin(spank node
  node/managed_step.cpp node/node_job.cpp node/node_script.cpp node/this_node.cpp)
