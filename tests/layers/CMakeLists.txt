sluarun_shell_test(layers layers_test.sh
  the_source_keeps_to_its_layout
  each_kind_of_breach_is_named)
