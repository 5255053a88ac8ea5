find_package(CLI11 2.1 REQUIRED)

add_subdirectory(harness)

add_executable(sluarun
  arguments.cpp
  console.cpp
  decode.cpp
  drill/drills.cpp
  drill/trial.cpp
  dry_run.cpp
  dry_run_commands.cpp
  excerpt.cpp
  hres/request.cpp
  hres/resource_life.cpp
  hres/resource_run.cpp
  hres/resources_file.cpp
  hres/transcript.cpp
  interruption.cpp
  job_input.cpp
  life.cpp
  main.cpp
  mock_file.cpp
  observations.cpp
  reconcile.cpp
  rehearsal.cpp
  replay.cpp
  scratch_folder.cpp
  serve.cpp
  service.cpp
  service_commands.cpp
  slurm_conf.cpp
  status.cpp
  story_json.cpp
  testing/expectations.cpp
  testing/junit.cpp
  testing/test_command.cpp
  testing/test_file.cpp
  timeline.cpp
  verdict.cpp
  warnings.cpp
  yaml_file.cpp
)
target_link_libraries(sluarun PRIVATE client harness jobfile lua_side CLI11::CLI11 Yaml static_runtime)
add_dependencies(sluarun sluarun-supervisor sluarun-forkserver)
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUARUN_VERSION="${PROJECT_VERSION}")
