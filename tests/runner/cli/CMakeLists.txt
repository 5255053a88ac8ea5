sluarun_test(cli_test
  SOURCES dry_run_test.cpp service_test.cpp
  LINK test_support
  NEEDS sluarun)
