find_package(CLI11 2.1 REQUIRED)

add_subdirectory(harness)

add_executable(sluarun
  admin/change_runs.cpp
  admin/change_service.cpp
  admin/decode.cpp
  admin/doctor.cpp
  admin/history.cpp
  admin/plugin_checks.cpp
  admin/problems.cpp
  admin/prometheus.cpp
  admin/reconcile.cpp
  admin/run_view.cpp
  admin/serve.cpp
  admin/service.cpp
  admin/status.cpp
  arguments/arguments.cpp
  arguments/job_input.cpp
  arguments/sockets.cpp
  dry_run/check.cpp
  dry_run/dry_run.cpp
  dry_run/scratch_folder.cpp
  dry_run/setup.cpp
  grammar.cpp
  hres/request.cpp
  hres/resource_driver.cpp
  hres/resources_file.cpp
  hres/run.cpp
  input/mock_file.cpp
  input/slurm_conf.cpp
  input/yaml_file.cpp
  kinds.cpp
  lint/call_warnings.cpp
  lint/globals.cpp
  lint/name_warnings.cpp
  lint/source.cpp
  lint/text_warnings.cpp
  lint/tokens.cpp
  main.cpp
  output/console.cpp
  output/interruption.cpp
  output/wording.cpp
  report/call_recorder.cpp
  report/excerpt.cpp
  report/observations.cpp
  report/report_json.cpp
  report/timeline.cpp
  site_tests/expectations.cpp
  site_tests/junit.cpp
  site_tests/test.cpp
  site_tests/test_file.cpp
  switch/call.cpp
  switch/conclusion.cpp
  switch/drill_context.cpp
  switch/drills.cpp
  switch/failure_drills.cpp
  switch/job_drills.cpp
  switch/race_drill.cpp
  switch/trace_findings.cpp
  switch/job_driver.cpp
  switch/replay.cpp
  switch/run.cpp
  switch/warnings.cpp
)
target_link_libraries(sluarun PRIVATE client harness jobfile protocol_yaml CLI11::CLI11 static_runtime)
add_dependencies(sluarun sluarun-supervisor sluarun-forkserver)
set_source_files_properties(grammar.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUARUN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(admin/plugin_checks.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUARUN_PLUGIN_FOLDER="${CMAKE_INSTALL_LIBDIR}/sluarun")
