add_library(sluarun_protocol OBJECT
  base64.cpp
  failed_call.cpp
  frame.cpp
  hostlist.cpp
  hres_prep.cpp
  hres_round.cpp
  hres_script.cpp
  inventory.cpp
  job_record.cpp
  json.cpp
  managed_jobs.cpp
  messages.cpp
  outcome.cpp
  output.cpp
  pack.cpp
  reconcile.cpp
  run.cpp
  script_kind.cpp
  settings.cpp
  sluid.cpp
  start_response.cpp
  switch_script.cpp
  text.cpp
  utf8.cpp
  value.cpp
  wire.cpp
)
target_include_directories(sluarun_protocol PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sluarun_protocol PUBLIC Boost::headers nlohmann_json::nlohmann_json)

# Programs link the archive, and so take only the files that they use.
add_library(protocol STATIC)
target_link_libraries(protocol PUBLIC sluarun_protocol)
set_target_properties(protocol PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
