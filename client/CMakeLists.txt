add_library(sluarun_client OBJECT
  core/client.cpp
  core/client_core.cpp
  core/client_core_listening.cpp
  core/host_log.cpp
  core/link.cpp
  core/pending_requests.cpp
  core/private_supervisor.cpp
  core/program_search.cpp
  core/threads.cpp
  hres/caller.cpp
  hres/context.cpp
  hres/controller.cpp
  hres/node.cpp
  hres/prerun_sequence.cpp
  switch/run_mirror.cpp
  switch/step_driver.cpp
)
set_source_files_properties(core/private_supervisor.cpp PROPERTIES
  COMPILE_DEFINITIONS "BOOST_PROCESS_V2_USE_STD_FS;BOOST_PROCESS_USE_STD_FS")
set_source_files_properties(core/program_search.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUARUN_INSTALLED_PROGRAMS="${CMAKE_INSTALL_FULL_BINDIR}")
target_link_libraries(sluarun_client PUBLIC protocol Threads::Threads ${CMAKE_DL_LIBS}
                      ${boost_process})

add_library(client STATIC)
target_link_libraries(client PUBLIC sluarun_client)
set_target_properties(client PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(c)
add_subdirectory(slurm)
