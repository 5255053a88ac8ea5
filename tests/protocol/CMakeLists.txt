add_library(any_value STATIC any_value.cpp)
target_link_libraries(any_value PUBLIC protocol rapidcheck GTest::gtest)
target_compile_options(any_value PRIVATE -O0)

sluarun_test(protocol_test SOURCES binary_test.cpp text_test.cpp version_test.cpp LINK any_value)
