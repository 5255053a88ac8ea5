add_library(system STATIC  packet.cpp process_tree.cpp sweeper.cpp)
target_link_libraries(system PUBLIC protocol)
