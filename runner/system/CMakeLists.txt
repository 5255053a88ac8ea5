add_library(system STATIC call_folder.cpp packet.cpp process_tree.cpp sweeper.cpp)
target_link_libraries(system PUBLIC protocol)

# What only a script asks for. libcurl is not linked, but loaded.
add_library(script_tools STATIC http.cpp subprocess.cpp)
target_include_directories(script_tools SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_link_libraries(script_tools PUBLIC system ${CMAKE_DL_LIBS})
