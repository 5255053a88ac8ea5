configure_file(sluarun.h ${PROJECT_BINARY_DIR}/include/sluarun.h COPYONLY)

add_library(sluarun_c OBJECT boundary.cpp calls.cpp data.cpp options.cpp step.cpp)
target_link_libraries(sluarun_c PRIVATE sluarun_protocol)

foreach(kind shared static)
  string(TOUPPER ${kind} type)
  add_library(sluarun_${kind} ${type} $<TARGET_OBJECTS:sluarun_c>
              $<TARGET_OBJECTS:sluarun_client> $<TARGET_OBJECTS:sluarun_protocol>)
  set_target_properties(sluarun_${kind} PROPERTIES OUTPUT_NAME sluarun LINKER_LANGUAGE CXX)
  target_include_directories(sluarun_${kind} INTERFACE ${PROJECT_BINARY_DIR}/include)
  target_link_libraries(sluarun_${kind} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${boost_process})
endforeach()

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/sluarun.map)
set_target_properties(sluarun_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
target_link_libraries(sluarun_shared PRIVATE static_runtime)
target_link_options(sluarun_shared PRIVATE LINKER:--version-script=${exports})
