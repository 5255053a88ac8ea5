set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(bare_fork bare_fork.c)

add_executable(bench
  baseline.cpp footprint.cpp headline.cpp host.cpp hres.cpp main.cpp report.cpp scaling.cpp tools.cpp)
target_link_libraries(bench PRIVATE sluarun_shared client test_support static_runtime)
target_compile_definitions(bench PRIVATE BENCH_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
                                         BENCH_BUILD_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(bench bare_fork sluarun sluarun-supervisor)

find_library(SLURM_LIBRARY slurm HINTS ${SLURM_PREFIX}/lib ${SLURM_PREFIX}/lib64)
if(SLURM_LIBRARY AND SLURM_INCLUDE_DIR)
  add_executable(slurmscriptd_probe slurmscriptd_probe.c)
  target_include_directories(slurmscriptd_probe SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
  target_link_libraries(slurmscriptd_probe PRIVATE ${SLURM_LIBRARY})
  add_dependencies(bench slurmscriptd_probe)
endif()

if(TARGET slurm_cluster)
  add_executable(cluster_bench cluster.cpp report.cpp)
  target_link_libraries(cluster_bench PRIVATE slurm_cluster)
  target_compile_options(cluster_bench PRIVATE -O0)
endif()
