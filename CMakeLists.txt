cmake_minimum_required(VERSION 3.21)
project(cltape VERSION 0.1.0 DESCRIPTION "Record and replay OpenCL programs" LANGUAGES C)

option(CLTAPE_WERROR "Treat compiler warnings as errors" OFF)
option(CLTAPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CLTAPE_RACES "Build with ThreadSanitizer" OFF)
option(CLTAPE_FUZZ "Build the fuzzers; needs clang" OFF)
option(CLTAPE_INSPECTOR "Build cltape-inspect, which needs LLVM and libclang" ON)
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
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
    # With the pattern, UBSan reports a flag that is read before it is set.
    add_compile_options(-ftrivial-auto-var-init=pattern)
    add_link_options(-fsanitize=address,undefined)
endif()
if(CLTAPE_SANITIZE)
    # GCC has ASan guard each of UBSan's 50,000 messages, which would make up most of a process's
    # start. ASan reports a trap with its file and line.
    add_compile_options(-fsanitize-undefined-trap-on-error)
    # ASan can follow a driver's exceptions only if the C++ library is there from the start.
    add_link_options(-fsanitize-undefined-trap-on-error
                     LINKER:--push-state,--no-as-needed,-l:libstdc++.so.6,--pop-state)
endif()
if(CLTAPE_FUZZ)
    # Mutators that know the format gain nothing from traced comparisons, and the null driver takes
    # every call through one signature.
    add_compile_options(-O1 -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp -fno-sanitize=function)
endif()

# The command finds its other parts relative to itself, in the build tree and in any prefix.
set(CLTAPE_LIBRARY_DIR lib/cltape)
set(CLTAPE_PROGRAM_DIR libexec/cltape)
set(CLTAPE_DATA_DIR share/cltape)

if(WIN32)
    include(packaging/windows/libraries.cmake)
else()
    find_package(Threads REQUIRED)
    find_package(PkgConfig REQUIRED)
    find_path(OPENCL_INCLUDE_DIR CL/cl_icd.h REQUIRED)
    include_directories(SYSTEM ${OPENCL_INCLUDE_DIR})
    pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.5.1)
    pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
    pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.35)
    pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)
    pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
    pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
    pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
endif()

# Sets `sources` to the files that match, without those in the other system's folders.
function(cltape_glob)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
    if(WIN32)
        list(FILTER found EXCLUDE REGEX "(^|/)linux/")
    else()
        list(FILTER found EXCLUDE REGEX "(^|/)windows/")
    endif()
    set(sources ${found} PARENT_SCOPE)
endfunction()

# Includes start at the root. tests/lint/order.ini says which way they may go.
include_directories(${PROJECT_SOURCE_DIR})

foreach(folder format common model quirks inspector recorder live replayer analysis cli)
    add_subdirectory(${folder})
endforeach()

# Parsing these headers for every file would take a third of the build, and on Windows more than half.
# A compiler cache does better without this. `./dev lint` does without too, so it sees a missing include.
if(CMAKE_C_COMPILER_LAUNCHER)
    set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
function(cltape_precompile headers)
    foreach(target ${ARGN})
        if(TARGET ${target} AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
            target_precompile_headers(${target} PRIVATE ${headers})
        endif()
    endforeach()
endfunction()
set(opencl_header ${PROJECT_SOURCE_DIR}/format/api/opencl.h)
cltape_precompile(${opencl_header} cltape_api cltape_format cltape_recorder_core cltape_recorder)
cltape_precompile("${opencl_header};<glib.h>" cltape_common cltape_model cltape_quirks cltape_inspector
                  cltape_replayer cltape_analysis)

if(WIN32)
    add_subdirectory(packaging/windows)
    if(BUILD_TESTING)
        add_subdirectory(tests/windows)
    endif()
    return()
endif()

add_subdirectory(packaging)
pkg_check_modules(CRITERION QUIET IMPORTED_TARGET criterion)
if(BUILD_TESTING AND CRITERION_FOUND)
    enable_testing()
    add_subdirectory(tests)
endif()
