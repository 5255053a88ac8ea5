# What `cmake --install` lays down. The files find each other by relative paths, so a prefix can move.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(data ${CMAKE_INSTALL_DATADIR}/sluarun)
set(cmake_package ${CMAKE_INSTALL_LIBDIR}/cmake/sluarun)

# Each looks for the next beside itself.
install(TARGETS sluarun sluarun-supervisor sluarun-forkserver)

# The library. Its C++ API is only in the static one, and its headers include each other by their
# paths in this tree, so they get an include folder of their own.
set(cxx_headers ${CMAKE_INSTALL_INCLUDEDIR}/sluarun)
set_target_properties(sluarun_shared sluarun_static PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>;$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(sluarun_shared PROPERTIES EXPORT_NAME sluarun)
set_target_properties(sluarun_static PROPERTIES EXPORT_NAME static)
set_property(TARGET sluarun_static APPEND PROPERTY
  INTERFACE_LINK_LIBRARIES $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)

add_library(sluarun_cxx INTERFACE)
set_target_properties(sluarun_cxx PROPERTIES EXPORT_NAME cxx)
target_link_libraries(sluarun_cxx INTERFACE sluarun_static)
target_include_directories(sluarun_cxx INTERFACE $<INSTALL_INTERFACE:${cxx_headers}>)
target_compile_features(sluarun_cxx INTERFACE cxx_std_23)

install(TARGETS sluarun_shared sluarun_static sluarun_cxx EXPORT sluarun-targets)
install(FILES client/c/sluarun.h TYPE INCLUDE)
# What a host includes, and what those include. tests/install checks that it is no more.
set(public_headers
  client/client client/options client/hres/controller client/hres/node client/hres/options
  protocol/base/duration protocol/base/json protocol/base/limits protocol/base/result
  protocol/base/value protocol/calls/call protocol/calls/contract protocol/calls/invocation
  protocol/calls/lease protocol/calls/outcome protocol/calls/output
  protocol/kinds/hres/contract protocol/kinds/hres/prep
  protocol/kinds/switch/contract protocol/kinds/switch/history protocol/kinds/switch/reconcile
  protocol/kinds/switch/run
  protocol/kinds/switch/start_response protocol/messages/status protocol/settings/settings
  protocol/settings/settings_file protocol/slurm/job_fields protocol/slurm/job_list
  protocol/slurm/job_record protocol/slurm/sluid)
foreach(header ${public_headers})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header}.hpp DESTINATION ${cxx_headers}/${folder})
endforeach()
install(EXPORT sluarun-targets NAMESPACE sluarun:: DESTINATION ${cmake_package})
write_basic_package_version_file(sluarun-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/sluarun-config.cmake ${PROJECT_BINARY_DIR}/sluarun-config-version.cmake
        DESTINATION ${cmake_package})

file(RELATIVE_PATH pkgconfig_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/sluarun.pc.in sluarun.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sluarun.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET prep_sluarun)
  install(TARGETS prep_sluarun spank_sluarun
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/sluarun COMPONENT slurm)
endif()

foreach(section 1 3 5 7)
  file(GLOB pages CONFIGURE_DEPENDS man/*.${section})
  if(pages)
    install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  endif()
endforeach()
file(GLOB documents CONFIGURE_DEPENDS README.md CHANGELOG.md LICENSE*)
install(FILES ${documents} TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(DIRECTORY scripts/examples ${PROJECT_BINARY_DIR}/share/luals DESTINATION ${data})
install(FILES ${PROJECT_BINARY_DIR}/share/luacheckrc DESTINATION ${data})
install(FILES share/completion.bash RENAME sluarun
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES share/sluarun.service DESTINATION lib/systemd/system)
install(FILES share/alerts.yml share/logrotate DESTINATION ${data})
# Only the system's own prefix may reach into /etc.
if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
  install(FILES share/logrotate RENAME sluarun DESTINATION /etc/logrotate.d)
endif()
