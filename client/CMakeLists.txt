add_library(sluarun_client OBJECT
  client.cpp
  exchange.cpp
  exchange_listening.cpp
  files.cpp
  host_log.cpp
  hres/caller.cpp
  hres/context.cpp
  hres/controller.cpp
  hres/node.cpp
  hres/start.cpp
  ledger.cpp
  link.cpp
  mirror.cpp
  private_supervisor.cpp
  program_search.cpp
  threads.cpp
  unjournalled_runs.cpp
)
set_source_files_properties(private_supervisor.cpp PROPERTIES
  COMPILE_DEFINITIONS "BOOST_PROCESS_V2_USE_STD_FS;BOOST_PROCESS_USE_STD_FS")
set_source_files_properties(program_search.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUARUN_INSTALLED_PROGRAMS="${CMAKE_INSTALL_FULL_BINDIR}")
target_link_libraries(sluarun_client PUBLIC protocol Threads::Threads ${CMAKE_DL_LIBS}
                      ${boost_process})

add_library(client STATIC)
target_link_libraries(client PUBLIC sluarun_client)
set_target_properties(client PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(c)
add_subdirectory(slurm)
