set(parts effects main mock user_text
  ../switch/harness/fields ../switch/harness/jobinfo ../switch/harness/results
  ../switch/harness/switch ../switch/harness/variables)
list(TRANSFORM parts REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0.lua")

add_executable(compile_harness compile_parts.cpp)
target_link_libraries(compile_harness PRIVATE Lua)
set_target_properties(compile_harness PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT parts.cpp COMMAND compile_harness parts.cpp ${parts} DEPENDS ${parts})

add_library(harness STATIC ${CMAKE_CURRENT_BINARY_DIR}/parts.cpp)
target_include_directories(harness PRIVATE ${PROJECT_SOURCE_DIR})
