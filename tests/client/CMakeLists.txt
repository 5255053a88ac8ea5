add_library(test_host STATIC host.cpp)
target_link_libraries(test_host PUBLIC test_support sluarun_shared)
target_compile_options(test_host PRIVATE -O0)

sluarun_test(client_tests SOURCES api_test.cpp guest_test.cpp manual_test.cpp
             LINK test_host NEEDS sluarun-supervisor sluarun_static)
target_compile_definitions(client_tests PRIVATE SLUARUN_C_COMPILER="${CMAKE_C_COMPILER}"
                                                SLUARUN_BOOST_PROCESS="${boost_process}")

# On its own, so that scripts/sanitize builds little.
sluarun_test(thread_tests SOURCES threads_test.cpp LINK test_host NEEDS sluarun-supervisor)
