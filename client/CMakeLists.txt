add_library(sluarun_client OBJECT
  files.cpp
)
target_link_libraries(sluarun_client PUBLIC protocol Threads::Threads ${CMAKE_DL_LIBS})

add_library(client STATIC)
target_link_libraries(client PUBLIC sluarun_client)
set_target_properties(client PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(slurm)
