if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "sluarun needs GCC 16, and ${CMAKE_CXX_COMPILER} is GCC "
          "${CMAKE_CXX_COMPILER_VERSION}. Remove the build folder, and see CONTRIBUTING.md.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Messages are aggregates whose members have defaults, so leaving some out is deliberate.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)
if(SLUARUN_WERROR)
  add_compile_options(-Werror)
endif()
if(SLUARUN_SANITIZE)
  add_compile_options(-fsanitize=${SLUARUN_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${SLUARUN_SANITIZE})
endif()

# Loading libstdc++ costs more than the rest of a program's start, and its pages slow every fork.
# And the machines that run sluarun may have an older one than the compiler's.
add_library(static_runtime INTERFACE)
if(NOT SLUARUN_SANITIZE)
  target_link_options(static_runtime INTERFACE -static-libstdc++ -static-libgcc)
endif()
