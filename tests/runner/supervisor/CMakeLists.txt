sluarun_test(supervisor_rules_test
  SOURCES record_cutter_test.cpp run_life_test.cpp scheduling_test.cpp
  LINK supervisor rapidcheck)

sluarun_test(supervisor_test
  SOURCES
    journal_test.cpp
    kill_test.cpp
    output_test.cpp
    reconcile_test.cpp
    reload_test.cpp
    runs_test.cpp
    service_test.cpp
    verdict_test.cpp
  LINK host_test_support)
