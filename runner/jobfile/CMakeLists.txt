add_library(jobfile STATIC
  flat_job.cpp
  job_file.cpp
  json_jobs.cpp
  json_outline.cpp
  scontrol_jobs.cpp
  scontrol_record.cpp
  slurm_json_job.cpp
  slurm_names.cpp
  slurm_record.cpp
  text_value.cpp
)
target_link_libraries(jobfile PUBLIC protocol)
