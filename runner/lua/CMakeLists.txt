add_library(lua_side STATIC
  allocator.cpp
  definitions.cpp
  documents.cpp
  exec.cpp
  failure.cpp
  from_lua.cpp
  harness.cpp
  hres/results.cpp
  http.cpp
  interpreter.cpp
  kinds.cpp
  lease.cpp
  logging.cpp
  machine.cpp
  options.cpp
  os_exit.cpp
  protect.cpp
  proxies.cpp
  sluarun_table.cpp
  slurm_constants.cpp
  slurm_table.cpp
  switch/results.cpp
  to_lua.cpp
)
target_link_libraries(lua_side PUBLIC protocol PRIVATE Lua protocol_yaml script_tools)

# C modules such as cjson do not link Lua: they look for it in the program that loads them.
target_link_options(lua_side INTERFACE
  "LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/lua_api.list")
