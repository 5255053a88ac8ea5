sluarun_test(hres_test
  SOURCES rules_test.cpp api_test.cpp command_test.cpp
  LINK client test_support
  NEEDS sluarun)
