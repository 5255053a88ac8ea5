# All that decides. It reaches the system only through io/loop.hpp, io/worker.hpp, script_file.hpp,
# child_supply.hpp and journal_store.hpp, for which the model test links a simulation.
add_library(supervisor_logic OBJECT
  calls/call_statistics.cpp
  calls/dispatcher.cpp
  log/log.cpp
  log/log_writer.cpp
  log/record_cutter.cpp
  scripts/inspector.cpp
  scripts/script_source.cpp
  switch/journal/journal.cpp
  switch/journal/stored_run.cpp
  switch/leases/lease_pools.cpp
  switch/reconcile/orphan_detector.cpp
  switch/runs/run_life.cpp
  switch/runs/run_log.cpp
  switch/runs/run_requests.cpp
  switch/runs/run_table.cpp
  switch/runs/run_table_calls.cpp
  switch/runs/run_table_leases.cpp
  switch/runs/run_table_waiting.cpp
  switch/runs/run_tally.cpp
  switch/runs/site_script.cpp
  switch/runs/teardowns_by_node.cpp
  switch/waiting/fabric_health.cpp
  switch/waiting/waiting_calls.cpp
)
target_link_libraries(supervisor_logic PUBLIC fork_messages Sodium Threads::Threads)

add_library(supervisor STATIC
  children/child_link.cpp
  children/child_pool.cpp
  children/fork_server_link.cpp
  children/output_source.cpp
  hosts/connection.cpp
  hosts/hosts.cpp
  hosts/listening_socket.cpp
  hosts/session.cpp
  io/loop.cpp
  io/worker.cpp
  scripts/script_file.cpp
  settings_reloader.cpp
  startup_resources.cpp
  supervisor.cpp
  supervisor_admin.cpp
  switch/history/history.cpp
  switch/history/history_file.cpp
  switch/journal/carry_over.cpp
  switch/journal/commit_count.cpp
  switch/journal/journal_copy.cpp
  switch/journal/journal_file.cpp
  switch/journal/ownership.cpp
  switch/journal/scratch_journal.cpp
  switch/journal/state_folder.cpp
  switch/reconcile/reconciler.cpp
  switch/replay/failure_archive.cpp
)
target_link_libraries(supervisor PUBLIC supervisor_logic Sqlite)

add_executable(sluarun-supervisor main.cpp)
target_link_libraries(sluarun-supervisor PRIVATE supervisor static_runtime)
add_dependencies(sluarun-supervisor sluarun-forkserver)
