# All that decides. It reaches the system only through loop.hpp, worker.hpp, script_file.hpp,
# child_supply.hpp and journal_store.hpp, for which the model test links a simulation.
add_library(supervisor_logic OBJECT
  calls/call_statistics.cpp
  calls/dispatcher.cpp
  calls/inspector.cpp
  calls/script_source.cpp
  journal/journal.cpp
  log/log.cpp
  log/log_writer.cpp
  log/record_cutter.cpp
  reconcile/orphan_book.cpp
  reconcile/reconciler.cpp
  runs/node_gate.cpp
  runs/run_desk.cpp
  runs/run_driver.cpp
  runs/run_life.cpp
  runs/run_log.cpp
  runs/site_script.cpp
  runs/stored_run.cpp
)
target_link_libraries(supervisor_logic PUBLIC fork_messages Threads::Threads)

add_library(supervisor STATIC
  calls/child.cpp
  calls/child_pool.cpp
  calls/fork_server_link.cpp
  calls/output_source.cpp
  calls/script_file.cpp
  hosts/connection.cpp
  hosts/hosts.cpp
  hosts/listener.cpp
  hosts/session.cpp
  journal/carry_over.cpp
  journal/commit_count.cpp
  journal/journal_copy.cpp
  journal/journal_file.cpp
  journal/ownership.cpp
  journal/state_folder.cpp
  loop.cpp
  premises.cpp
  replay/failure_archive.cpp
  supervisor.cpp
  worker.cpp
)
target_link_libraries(supervisor PUBLIC supervisor_logic Sqlite)

add_executable(sluarun-supervisor main.cpp)
target_link_libraries(sluarun-supervisor PRIVATE supervisor static_runtime)
add_dependencies(sluarun-supervisor sluarun-forkserver)
