add_library(sluarun_protocol OBJECT
  base/base64.cpp
  base/json.cpp
  base/text.cpp
  base/utf8.cpp
  base/value.cpp
  base/value_access.cpp
  calls/contract.cpp
  calls/lease.cpp
  calls/outcome.cpp
  calls/output.cpp
  kinds/hres/contract.cpp
  kinds/hres/prep.cpp
  kinds/hres/round.cpp
  kinds/kinds.cpp
  kinds/switch/contract.cpp
  kinds/switch/failed_call.cpp
  kinds/switch/inventory.cpp
  kinds/switch/job_end.cpp
  kinds/switch/managed_jobs.cpp
  kinds/switch/owner_text.cpp
  kinds/switch/run.cpp
  kinds/switch/start_response.cpp
  messages/messages.cpp
  messages/startup.cpp
  posix/io.cpp
  settings/key_file.cpp
  settings/reload.cpp
  settings/settings.cpp
  settings/settings_file.cpp
  slurm/hostlist.cpp
  slurm/job_list.cpp
  slurm/job_record.cpp
  slurm/pack.cpp
  slurm/sluid.cpp
  wire/codec.cpp
  wire/frame.cpp
)
target_include_directories(sluarun_protocol PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sluarun_protocol PUBLIC Boost::headers nlohmann_json::nlohmann_json)

# Programs link the archive, and so take only the files that they use.
add_library(protocol STATIC)
target_link_libraries(protocol PUBLIC sluarun_protocol)
set_target_properties(protocol PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Apart, since libsluarun needs no YAML.
add_library(protocol_yaml STATIC yaml/reader.cpp yaml/scalar.cpp yaml/writer.cpp)
target_link_libraries(protocol_yaml PUBLIC protocol PRIVATE Yaml)
