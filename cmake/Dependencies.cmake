find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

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
