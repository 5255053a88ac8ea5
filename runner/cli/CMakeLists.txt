find_package(CLI11 2.1 REQUIRED)

add_executable(sluarun
  arguments.cpp
  console.cpp
  decode.cpp
  dry_run.cpp
  dry_run_commands.cpp
  excerpt.cpp
  interruption.cpp
  job_input.cpp
  life.cpp
  main.cpp
  reconcile.cpp
  serve.cpp
  service.cpp
  service_commands.cpp
  slurm_conf.cpp
  status.cpp
  story_json.cpp
  timeline.cpp
  verdict.cpp
)
target_link_libraries(sluarun PRIVATE client jobfile CLI11::CLI11 static_runtime)
add_dependencies(sluarun sluarun-supervisor sluarun-forkserver)
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUARUN_VERSION="${PROJECT_VERSION}")
