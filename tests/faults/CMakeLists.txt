sluarun_shell_test(surroundings surroundings_test.sh
  CallsWaitUntilAChildCanBeForked
  CallsWaitUntilAForkServerCanBeStarted
  HostsWaitUntilThereAreDescriptors
  AJournalThatCannotBeWrittenIsRefusedAtTheStart
  AFullDiskStopsSetupsButNotTeardowns
  TheClockJumpsForward
  TheClockJumpsBack
  AnUpgradeTakesEffectAtTheNextStart
  ASecondSupervisorGetsTheStateOnlyAfterTheFirst)

sluarun_shell_test(limits limits_test.sh
  Script SettingsFile Jobinfo Hostlist Request JobFile JobList)

sluarun_test(edits_test SOURCES edits_test.cpp LINK host_test_support)
sluarun_test(soak_test SOURCES soak_test.cpp LINK host_test_support)
