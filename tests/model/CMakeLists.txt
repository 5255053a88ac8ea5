# simulation.cpp takes the place of the files through which supervisor_logic reaches the system.
sluarun_test(model_test SOURCES model_test.cpp simulated_service.cpp simulated_site.cpp simulation.cpp
             LINK supervisor_logic client)
