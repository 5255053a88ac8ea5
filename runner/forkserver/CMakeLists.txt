add_library(fork_messages STATIC messages.cpp)
target_link_libraries(fork_messages PUBLIC system)

add_executable(sluarun-forkserver child.cpp fork_server.cpp main.cpp)
target_link_libraries(sluarun-forkserver PRIVATE fork_messages lua_side script_tools static_runtime)
# C modules expect all of Lua's API in the program, used here or not.
# Binding at start spares every child the lazy look-ups, and one segment for code and constants
# is two mappings fewer to fork.
target_link_options(sluarun-forkserver PRIVATE
  LINKER:--push-state,--whole-archive,${Lua_LIBRARY},--pop-state
  LINKER:-z,now LINKER:-z,noseparate-code)
