add_executable(crash-host host.cpp)
target_link_libraries(crash-host PRIVATE sluarun_shared Threads::Threads)
target_compile_options(crash-host PRIVATE -O0)

sluarun_test(crash_tests SOURCES crash_test.cpp LINK test_support client
             NEEDS crash-host sluarun-supervisor)
