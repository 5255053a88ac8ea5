# Defines these targets:
#   sluarun::sluarun   the C API, from the shared library
#   sluarun::static    the C API, from the static library
#   sluarun::cxx       the C++ API, which is not stable between releases
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/sluarun-targets.cmake")
