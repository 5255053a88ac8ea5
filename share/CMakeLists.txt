add_executable(list_names list_names.cpp)
target_link_libraries(list_names PRIVATE lua_side Lua)
set_target_properties(list_names PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

configure_file(luals/api.lua luals/api.lua COPYONLY)
set(written ${CMAKE_CURRENT_BINARY_DIR}/luals/tables.lua ${CMAKE_CURRENT_BINARY_DIR}/luacheckrc)
set(template ${CMAKE_CURRENT_SOURCE_DIR}/luacheckrc)
add_custom_command(OUTPUT ${written} COMMAND list_names ${written} < ${template}
                   DEPENDS list_names ${template} VERBATIM)
add_custom_target(editor_files ALL DEPENDS ${written})
