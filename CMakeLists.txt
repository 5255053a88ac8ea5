cmake_minimum_required(VERSION 4.4)
project(sluarun VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Out-of-process runner for Slurm's Lua site scripts")

option(SLUARUN_WERROR "Treat compiler warnings as errors" OFF)
option(SLUARUN_TESTS "Build the tests and the benchmark" ON)
option(CMAKE_UNITY_BUILD "Compile the files of each folder together" ON)
set(SLUARUN_SANITIZE "" CACHE STRING "Sanitizers to build with: thread, or address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(protocol)
add_subdirectory(client)
add_subdirectory(runner)
add_subdirectory(share)

include(cmake/Install.cmake)
include(cmake/Packages.cmake)

if(SLUARUN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Unity.cmake)
