add_library(supervisor STATIC
  calls/call_statistics.cpp
  calls/child.cpp
  calls/child_pool.cpp
  calls/dispatcher.cpp
  calls/fork_server_link.cpp
  calls/inspector.cpp
  calls/output_source.cpp
  calls/script_file.cpp
  calls/script_source.cpp
  hosts/connection.cpp
  hosts/hosts.cpp
  hosts/listener.cpp
  hosts/session.cpp
  journal/journal.cpp
  journal/journal_copy.cpp
  journal/journal_file.cpp
  journal/state_folder.cpp
  log/log.cpp
  log/log_writer.cpp
  log/record_cutter.cpp
  loop.cpp
  premises.cpp
  reconcile/orphan_book.cpp
  reconcile/reconciler.cpp
  replay/failure_archive.cpp
  runs/node_gate.cpp
  runs/run_desk.cpp
  runs/run_driver.cpp
  runs/run_life.cpp
  runs/run_log.cpp
  runs/site_script.cpp
  runs/stored_run.cpp
  supervisor.cpp
)
target_link_libraries(supervisor PUBLIC fork_messages Sqlite Threads::Threads)

add_executable(sluarun-supervisor main.cpp)
target_link_libraries(sluarun-supervisor PRIVATE supervisor static_runtime)
add_dependencies(sluarun-supervisor sluarun-forkserver)
