foreach(name IN ITEMS effects fields main mock names results source variables)
  file(READ ${name}.lua source)
  string(APPEND parts "{\"${name}\", R\"lua(${source})lua\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.lua)
endforeach()
configure_file(parts.cpp.in parts.cpp @ONLY)

add_library(harness STATIC ${CMAKE_CURRENT_BINARY_DIR}/parts.cpp)
target_include_directories(harness PRIVATE ${PROJECT_SOURCE_DIR})
