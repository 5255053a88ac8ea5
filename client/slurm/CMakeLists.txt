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
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)

# What needs no Slurm to run, and is tested without one.
add_library(slurm_logic STATIC
  admin_comment.cpp
  drain_book.cpp
  drain_plan.cpp
  drain_reason.cpp
  job_cache.cpp
  seal.cpp
  site_settings.cpp
  step_cgroup.cpp
)
target_include_directories(slurm_logic SYSTEM PRIVATE ${SODIUM_INCLUDE_DIR})
target_link_libraries(slurm_logic PUBLIC client protocol ${SODIUM_LIBRARY})

# Slurm's functions come from the daemon that loads the plugin, so libslurm is not linked.
add_library(slurm_api STATIC daemon.cpp job_info.cpp requests.cpp this_node.cpp)
target_include_directories(slurm_api SYSTEM PUBLIC ${SLURM_INCLUDE_DIR})
target_link_libraries(slurm_api PUBLIC slurm_logic)

set_target_properties(slurm_logic slurm_api PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(sluarun_slurm_plugin kind)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${kind}.map)
  add_library(${kind}_sluarun MODULE ${kind}_plugin.cpp ${ARGN})
  set_target_properties(${kind}_sluarun PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
  target_link_libraries(${kind}_sluarun PRIVATE slurm_api static_runtime)
  target_link_options(${kind}_sluarun PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
endfunction()

sluarun_slurm_plugin(prep
  node_keeper.cpp script_watch.cpp slurmctld.cpp term.cpp term_end.cpp term_start.cpp work_queue.cpp)
sluarun_slurm_plugin(spank managed_step.cpp node_job.cpp)

add_library(relay_sluarun MODULE script_relay.c)
set_target_properties(relay_sluarun PROPERTIES PREFIX "")
add_dependencies(prep_sluarun relay_sluarun)
