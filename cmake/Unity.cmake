# Most of a file's build time goes into the libraries' headers, so the files that a target has in
# one folder are compiled as one. By folder, so that a new file changes no other folder's names.
function(sluarun_group_by_folder directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "^[^/].*\\.cpp$")
    foreach(source ${sources})
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "in/${folder}" group)
      set_source_files_properties(${directory}/${source} DIRECTORY ${directory}
                                  PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child ${children})
    sluarun_group_by_folder(${child})
  endforeach()
endfunction()

sluarun_group_by_folder(${PROJECT_SOURCE_DIR})
