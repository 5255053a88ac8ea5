add_library(system STATIC io.cpp nursery.cpp packet.cpp process_tree.cpp sweeper.cpp)
target_link_libraries(system PUBLIC protocol)
