# The cutter is compiled again, so that a fuzzer need not build the whole supervisor.
add_library(fuzz_targets OBJECT fuzzer.cpp hostlist.cpp job_file.cpp messages.cpp pack.cpp
            records.cpp ${PROJECT_SOURCE_DIR}/runner/supervisor/log/record_cutter.cpp)
target_link_libraries(fuzz_targets PUBLIC jobfile)
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD OFF) # Each target has the same names.

if(SLUARUN_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_targets PROPERTIES CXX_VISIBILITY_PRESET default)
else()
  target_compile_options(fuzz_targets PRIVATE -O0)
  sluarun_test(fuzz_seeds_test SOURCES seeds_test.cpp LINK fuzz_targets)
endif()
