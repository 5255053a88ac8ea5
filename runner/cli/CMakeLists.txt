find_package(CLI11 2.1 REQUIRED)

add_subdirectory(harness)

add_executable(sluarun
  command_line/arguments.cpp
  command_line/grammar.cpp
  commands/call.cpp
  commands/change_runs.cpp
  commands/check.cpp
  commands/decode.cpp
  commands/reconcile.cpp
  commands/run.cpp
  commands/serve.cpp
  commands/status.cpp
  commands/test.cpp
  drill/drills.cpp
  drill/trial.cpp
  dry_run/rehearsal.cpp
  dry_run/scratch_folder.cpp
  dry_run/stage.cpp
  hres/request.cpp
  hres/resource_life.cpp
  hres/resource_run.cpp
  hres/resources_file.cpp
  hres/transcript.cpp
  input/job_input.cpp
  input/mock_file.cpp
  input/replay.cpp
  input/value_access.cpp
  input/yaml_file.cpp
  life/life.cpp
  life/verdict.cpp
  main.cpp
  service/service.cpp
  service/slurm_conf.cpp
  story/excerpt.cpp
  story/observations.cpp
  story/story_json.cpp
  story/timeline.cpp
  terminal/console.cpp
  terminal/interruption.cpp
  terminal/wording.cpp
  testing/expectations.cpp
  testing/junit.cpp
  testing/test_file.cpp
  warnings/call_warnings.cpp
  warnings/source.cpp
  warnings/text_warnings.cpp
  warnings/tokens.cpp
)
target_link_libraries(sluarun PRIVATE client harness jobfile lua_side CLI11::CLI11 Yaml static_runtime)
add_dependencies(sluarun sluarun-supervisor sluarun-forkserver)
set_source_files_properties(command_line/grammar.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUARUN_VERSION="${PROJECT_VERSION}")
