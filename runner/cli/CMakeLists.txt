find_package(CLI11 2.1 REQUIRED)

add_subdirectory(harness)

add_executable(sluarun
  command_line/arguments.cpp
  terminal/console.cpp
  commands/decode.cpp
  drill/drills.cpp
  drill/trial.cpp
  dry_run/stage.cpp
  commands/call.cpp
  story/excerpt.cpp
  hres/request.cpp
  hres/resource_life.cpp
  hres/resource_run.cpp
  hres/resources_file.cpp
  hres/transcript.cpp
  terminal/interruption.cpp
  input/job_input.cpp
  life/life.cpp
  main.cpp
  input/mock_file.cpp
  story/observations.cpp
  commands/reconcile.cpp
  dry_run/rehearsal.cpp
  input/replay.cpp
  dry_run/scratch_folder.cpp
  commands/serve.cpp
  service/service.cpp
  commands/change_runs.cpp
  service/slurm_conf.cpp
  commands/status.cpp
  story/story_json.cpp
  testing/expectations.cpp
  testing/junit.cpp
  commands/test.cpp
  testing/test_file.cpp
  story/timeline.cpp
  life/verdict.cpp
  warnings/call_warnings.cpp
  input/yaml_file.cpp
)
target_link_libraries(sluarun PRIVATE client harness jobfile lua_side CLI11::CLI11 Yaml static_runtime)
add_dependencies(sluarun sluarun-supervisor sluarun-forkserver)
set_source_files_properties(command_line/arguments.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUARUN_VERSION="${PROJECT_VERSION}")
