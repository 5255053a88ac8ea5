# CPack's .deb and .rpm: sluarun, and sluarun-slurm with the plugins for one major release of Slurm.
set(CPACK_PACKAGE_CONTACT "sluarun maintainers" CACHE STRING "Who answers for the packages")
set(SLUARUN_SLURM_DEBS "slurm-wlm-basic-plugins;slurm-smd" CACHE STRING
    "The .deb packages of which one holds Slurm; empty for a Slurm that is in no package")
set(SLUARUN_SLURM_RPM slurm CACHE STRING
    "The .rpm package that holds Slurm; empty for a Slurm that is in no package")

set(CPACK_GENERATOR DEB RPM)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGING_INSTALL_PREFIX ${CMAKE_INSTALL_PREFIX})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_COMPONENT_MAIN_DESCRIPTION "The programs, the client library, the manual and examples.")
set(release 1)

# Slurm refuses a plugin built for another major release, and its daemons then do not start.
if(TARGET prep_sluarun)
  file(STRINGS ${SLURM_INCLUDE_DIR}/slurm/slurm_version.h line REGEX "^#define SLURM_VERSION_NUMBER")
  string(REGEX MATCH "0x[0-9a-fA-F]+" number "${line}")
  math(EXPR year "${number} >> 16")
  math(EXPR month "100 + ((${number} >> 8) & 255)")
  string(SUBSTRING ${month} 1 2 month)
  math(EXPR micro "${number} & 255")
  math(EXPR next_month "101 + ((${number} >> 8) & 255)")
  string(SUBSTRING ${next_month} 1 2 next_month)
  set(slurm ${year}.${month})
  set(after_slurm ${year}.${next_month})

  # A rebuild for a newer Slurm must count as an upgrade.
  set(release 1.slurm${slurm}.${micro})
  set(CPACK_COMPONENT_SLURM_DESCRIPTION "The PrEp and SPANK plugins for Slurm ${slurm}.")

  set(depends "sluarun (= ${PROJECT_VERSION}-${release})")
  if(SLUARUN_SLURM_DEBS)
    foreach(bound ">= ${slurm}" "<< ${after_slurm}")
      list(TRANSFORM SLUARUN_SLURM_DEBS APPEND " (${bound})" OUTPUT_VARIABLE choices)
      list(JOIN choices " | " choices)
      string(APPEND depends ", ${choices}")
    endforeach()
  endif()
  set(CPACK_DEBIAN_SLURM_PACKAGE_DEPENDS ${depends})

  set(CPACK_RPM_SLURM_PACKAGE_REQUIRES "sluarun = ${PROJECT_VERSION}-${release}")
  if(SLUARUN_SLURM_RPM)
    string(APPEND CPACK_RPM_SLURM_PACKAGE_REQUIRES
           ", ${SLUARUN_SLURM_RPM} >= ${slurm}, ${SLUARUN_SLURM_RPM} < ${after_slurm}")
  endif()
endif()

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME sluarun)
set(CPACK_DEBIAN_PACKAGE_RELEASE ${release})
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libcurl is loaded, not linked, so the tools that list dependencies do not see it.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "libcurl4t64 | libcurl4")
set(CPACK_RPM_MAIN_PACKAGE_REQUIRES libcurl)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "lua5.4, lua-cjson, lua-sec")

set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_MAIN_COMPONENT main)
set(CPACK_RPM_PACKAGE_RELEASE ${release})
set(CPACK_RPM_PACKAGE_LICENSE "Apache-2.0 OR GPL-2.0-or-later")
# Folders that belong to the system. Claiming one with another mode makes rpm refuse the package.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
  ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_INCLUDEDIR} lib lib/systemd lib/systemd/system
  ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_LIBDIR}/cmake ${CMAKE_INSTALL_LIBDIR}/pkgconfig
  share share/doc share/bash-completion share/bash-completion/completions
  share/man share/man/man1 share/man/man3 share/man/man5 share/man/man7)
list(TRANSFORM CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION PREPEND ${CMAKE_INSTALL_PREFIX}/)
list(APPEND CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION ${CMAKE_INSTALL_PREFIX})

if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
  file(WRITE ${PROJECT_BINARY_DIR}/conffiles "/etc/logrotate.d/sluarun\n")
  set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/conffiles)
  set(CPACK_RPM_MAIN_USER_FILELIST "%config(noreplace) /etc/logrotate.d/sluarun")
  list(APPEND CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /etc /etc/logrotate.d)
endif()

include(CPack)
