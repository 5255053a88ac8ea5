sluarun_test(example_tests SOURCES pkey_rest_test.cpp vni_pool_test.cpp
             LINK test_support NEEDS sluarun)
