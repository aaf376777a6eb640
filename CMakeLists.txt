cmake_minimum_required(VERSION 3.21)
project(cltape VERSION 0.1.0 DESCRIPTION "Record and replay OpenCL programs" LANGUAGES C)

option(CLTAPE_WERROR "Treat compiler warnings as errors" OFF)
option(CLTAPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CLTAPE_RACES "Build with ThreadSanitizer" OFF)
option(CLTAPE_FUZZ "Build the fuzzers; needs clang" OFF)
option(BUILD_TESTING "Build the tests, if Criterion is installed" ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE CLTAPE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wformat=2 -Wvla)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_compile_options(-mprfchw) # prefetching for a write; older processors ignore it
endif()
if(CLTAPE_WERROR)
    add_compile_options(-Werror)
endif()
if(CLTAPE_RACES)
    add_compile_options(-fsanitize=thread -Og -g1)
    add_link_options(-fsanitize=thread)
endif()
if(CLTAPE_SANITIZE OR CLTAPE_FUZZ)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -Og -g1)
    add_link_options(-fsanitize=address,undefined)
endif()
if(CLTAPE_FUZZ)
    # Mutators that know the format gain nothing from traced comparisons, and the null driver takes
    # every call through one signature.
    add_compile_options(-O1 -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp -fno-sanitize=function)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl_icd.h REQUIRED)
include_directories(SYSTEM ${OPENCL_INCLUDE_DIR})
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)

# The command finds its libraries and rules relative to itself, in the build tree and in any prefix.
set(CLTAPE_LIBRARY_DIR lib/cltape)
set(CLTAPE_DATA_DIR share/cltape)

# Lets those who link `target`, and nobody else, include "folder/...": a wrong-way include fails.
function(cltape_publish_headers target folder)
    set(root ${PROJECT_BINARY_DIR}/headers/${folder}/include)
    file(MAKE_DIRECTORY ${root})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
    target_include_directories(${target} PUBLIC ${root})
endfunction()

foreach(folder format recorder replayer analysis cli packaging)
    add_subdirectory(${folder})
endforeach()

pkg_check_modules(CRITERION QUIET IMPORTED_TARGET criterion)
if(BUILD_TESTING AND CRITERION_FOUND)
    enable_testing()
    add_subdirectory(tests)
endif()
