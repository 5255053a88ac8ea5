sluarun_test(cli_test
  SOURCES authoring_test.cpp commands_test.cpp dry_run_test.cpp mock_test.cpp operating_test.cpp
          outage_drill_test.cpp service_test.cpp tools_test.cpp warnings_test.cpp
  LINK test_support
  NEEDS sluarun)
