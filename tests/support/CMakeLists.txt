add_library(test_support STATIC process_test.cpp program.cpp scratch.cpp)
target_link_libraries(test_support PUBLIC protocol GTest::gtest)
target_compile_definitions(test_support PRIVATE SLUARUN_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(test_support PRIVATE -O0)
