sluarun_test(example_tests SOURCES vni_pool_test.cpp LINK test_support NEEDS sluarun)
