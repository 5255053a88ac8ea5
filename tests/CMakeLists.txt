find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# sluarun_test(NAME SOURCES ... [LINK ...] [NEEDS programs...] [TIMEOUT seconds] [ALONE filter]):
# one program of GoogleTest cases. No other test runs beside those that match ALONE.
function(sluarun_test name)
  cmake_parse_arguments(ARG "" "TIMEOUT;ALONE" "SOURCES;LINK;NEEDS" ${ARGN})
  if(NOT ARG_TIMEOUT)
    set(ARG_TIMEOUT 300)
  endif()
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} protocol GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE
    SLUARUN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" SLUARUN_BUILD_DIR="${PROJECT_BINARY_DIR}")
  # Optimising tests triples their build time and gains nothing.
  target_compile_options(${name} PRIVATE -O0)
  if(ARG_NEEDS)
    add_dependencies(${name} ${ARG_NEEDS})
  endif()
  set(options DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
              PROPERTIES TIMEOUT ${ARG_TIMEOUT} LABELS ${name})
  gtest_discover_tests(${name} TEST_FILTER "*-${ARG_ALONE}" ${options})
  if(ARG_ALONE)
    gtest_discover_tests(${name} TEST_FILTER ${ARG_ALONE} ${options} RUN_SERIAL ON)
  endif()
endfunction()

# sluarun_shell_test(NAME FILE CASE...): each case is a function of that bash file.
function(sluarun_shell_test name file)
  foreach(case ${ARGN})
    add_test(NAME ${name}.${case} COMMAND
      bash ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${case})
    set_tests_properties(${name}.${case} PROPERTIES TIMEOUT 300 LABELS ${name} SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

add_subdirectory(support)
add_subdirectory(protocol)
add_subdirectory(client)
add_subdirectory(crash)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(model)
add_subdirectory(runner/lua)
add_subdirectory(runner/supervisor)
add_subdirectory(runner/jobfile)
add_subdirectory(runner/cli)
add_subdirectory(hres)
add_subdirectory(examples)
add_subdirectory(share)
add_subdirectory(install)
add_subdirectory(layers)
add_subdirectory(readme)
add_subdirectory(slurm)
add_subdirectory(bench)
