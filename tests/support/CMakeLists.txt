add_library(test_support STATIC http_server.cpp process_test.cpp program.cpp scratch.cpp)
target_link_libraries(test_support PUBLIC protocol GTest::gtest)
target_compile_definitions(test_support PRIVATE SLUARUN_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(test_support PRIVATE -O0)

add_library(host_test_support STATIC host_test.cpp)
target_link_libraries(host_test_support PUBLIC client test_support)
target_compile_options(host_test_support PRIVATE -O0)
add_dependencies(host_test_support sluarun-supervisor)
