sluarun_test(jobfile_tests SOURCES job_file_test.cpp LINK jobfile)
