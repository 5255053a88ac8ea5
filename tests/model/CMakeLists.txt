# simulation.cpp takes the place of the files through which supervisor_logic reaches the system.
sluarun_test(model_test
  SOURCES dispatcher_test.cpp model_test.cpp pending_requests_test.cpp run_table_test.cpp
          simulated_service.cpp simulated_site.cpp simulation.cpp waiting_test.cpp
  LINK supervisor_logic client)
