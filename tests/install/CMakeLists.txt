# A library built with a sanitizer works only in a program that has it too.
if(NOT SLUARUN_SANITIZE)
  sluarun_shell_test(install install_test.sh
    a_moved_prefix_runs_the_example_for_an_ordinary_user
    nothing_installed_needs_the_compilers_runtime
    only_the_headers_that_a_host_needs_are_installed
    a_c_program_builds_with_pkg_config_alone
    c_and_cxx_programs_build_with_the_cmake_package)
endif()

# Never built here: this only tells clang-tidy how to read the hosts.
add_library(installed_hosts OBJECT EXCLUDE_FROM_ALL host.c host.cpp)
target_link_libraries(installed_hosts PRIVATE sluarun_static protocol)
