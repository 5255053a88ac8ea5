find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CURL 7.87 REQUIRED)

# Of Boost only headers are needed, until 1.86 makes Boost.Process a compiled library. That is named
# by its file, so that whoever links our static library need not search for Boost.
find_package(Boost 1.81 CONFIG REQUIRED)
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  find_package(Boost CONFIG REQUIRED COMPONENTS process)
  get_target_property(boost_process Boost::process LOCATION)
endif()

# A library from outside the system's folders must still be found after installation.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Defines the target NAME for a library, taking its static archive where the system has one.
function(sluarun_prefer_static name header)
  cmake_parse_arguments(ARG "" "" "NAMES;PATH_SUFFIXES" ${ARGN})
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARG_PATH_SUFFIXES} REQUIRED)
  find_library(${name}_LIBRARY NAMES ${ARG_NAMES} REQUIRED)
  add_library(${name} UNKNOWN IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR}
    INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS};m")
endfunction()

sluarun_prefer_static(Lua lua.hpp NAMES lua5.4 lua-5.4 lua PATH_SUFFIXES lua5.4)
sluarun_prefer_static(Yaml yaml-cpp/yaml.h NAMES yaml-cpp)
sluarun_prefer_static(Sqlite sqlite3.h NAMES sqlite3)

# Shared, since the plugins are.
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)
add_library(Sodium UNKNOWN IMPORTED)
set_target_properties(Sodium PROPERTIES
  IMPORTED_LOCATION ${SODIUM_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${SODIUM_INCLUDE_DIR})
