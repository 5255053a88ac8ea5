sluarun_test(example_tests SOURCES pkey_rest_test.cpp vni_pool_test.cpp
             LINK test_support NEEDS sluarun)
sluarun_shell_test(examples shipped_test.sh
  every_example_passes_its_test_file
  the_examples_survive_every_drill_without_a_warning)
