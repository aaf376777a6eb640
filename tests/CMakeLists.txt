add_subdirectory(faulty)

find_library(OPENCL_LIBRARY OpenCL REQUIRED)
set(test_prefix "${CMAKE_CURRENT_BINARY_DIR}/installed here")
set(samples_dir ${CMAKE_CURRENT_BINARY_DIR}/samples)

# Samples: the programs that tests record. One that calls no OpenCL function directly does not
# depend on the loader, so it can dlopen it.
file(GLOB sources CONFIGURE_DEPENDS samples/support/*.c)
add_library(sample_support STATIC ${sources})
target_link_libraries(sample_support PUBLIC ${OPENCL_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(sample_support PUBLIC LINKER:--as-needed)

add_custom_target(samples)
file(GLOB sources CONFIGURE_DEPENDS samples/*.c)
foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(sample_${name} ${source})
    target_link_libraries(sample_${name} PRIVATE sample_support)
    set_target_properties(sample_${name} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${samples_dir})
    add_dependencies(samples sample_${name})
endforeach()
target_link_libraries(sample_loads PRIVATE PkgConfig::XXHASH)
add_subdirectory(samples/libraries)

if(CLTAPE_SANITIZE)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                    OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    # Relocating the sanitizers' tables would take a third of each start of a process.
    target_link_options(cltape PRIVATE -no-pie)
endif()

file(GLOB sources CONFIGURE_DEPENDS harness/*.c)
add_library(harness OBJECT ${sources})
target_link_libraries(harness PUBLIC PkgConfig::CRITERION PkgConfig::GLIB PkgConfig::JANSSON)
target_compile_definitions(harness PRIVATE
    TESTS_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
    TESTS_BINARY_DIR="${CMAKE_CURRENT_BINARY_DIR}"
    TESTS_PREFIX="${test_prefix}"
    TESTS_LOADER="${OPENCL_LIBRARY}"
    TESTS_SANITIZER_RUNTIME="${sanitizer_runtime}")

add_library(forge STATIC forge/forge.c)
target_link_libraries(forge PUBLIC cltape_format PkgConfig::GLIB PRIVATE PkgConfig::ZSTD)
add_subdirectory(fuzz)

add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${test_prefix})
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)

# Makes one Criterion program, FOLDER_tests, of all the files under a folder.
function(add_test_folder folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE ${ARGN})
    add_test(NAME ${folder} COMMAND ${folder}_tests)
    if(harness IN_LIST ARGN)
        set_tests_properties(${folder} PROPERTIES FIXTURES_REQUIRED installed)
        cltape_precompile(harness/harness.h ${folder}_tests)
    endif()
endfunction()

add_test_folder(unit forge cltape_recorder_core cltape_analysis cltape_replayer PkgConfig::CRITERION
                Threads::Threads)
# A leak is reported as a test's process ends, when Criterion has already counted it as passed.
set_tests_properties(unit PROPERTIES FAIL_REGULAR_EXPRESSION "Sanitizer:")
target_compile_definitions(unit_tests PRIVATE OPENCL_INCLUDE_DIR="${OPENCL_INCLUDE_DIR}")

# Loading LLVM would slow each of the other unit tests.
if(TARGET cltape_inspector AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/inspector)
    add_test_folder(inspector cltape_inspector harness)
    target_compile_definitions(inspector_tests PRIVATE
        KERNELS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/inspector/kernels")
endif()

add_test_folder(actions cltape_quirks PkgConfig::CRITERION)

add_test_folder(cli harness PkgConfig::XXHASH)
add_test_folder(safety harness forge PkgConfig::SECCOMP)
add_test_folder(programs harness)
add_test_folder(faults harness)
add_test_folder(suites harness)
add_subdirectory(generator)

# `./dev windows` runs these.
file(GLOB sources CONFIGURE_DEPENDS wine/*.c)
add_executable(wine_tests ${sources})
target_link_libraries(wine_tests PRIVATE harness)

# `cltape record` without the other commands, which would take most of the time to build.
add_executable(record_only EXCLUDE_FROM_ALL races/record_only.c)
target_link_libraries(record_only PRIVATE cltape_recorder)
add_custom_target(races DEPENDS record_only cltape_layer cltape_standin sample_concurrency
                  sample_async_reads sample_async_writes sample_everyday sample_bulk sample_shared_memory)
