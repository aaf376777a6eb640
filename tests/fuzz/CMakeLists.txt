file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(libraries forge cltape_analysis PkgConfig::SQLITE)
add_compile_definitions(PROJECT_DIR="${PROJECT_SOURCE_DIR}")

# Other builds only compile the fuzzers, so that the linter sees them.
if(NOT CLTAPE_FUZZ)
    add_library(fuzzers OBJECT EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(fuzzers PRIVATE ${libraries})
    return()
endif()

add_library(fuzz_support STATIC files.c mutators.c)
target_link_libraries(fuzz_support PUBLIC ${libraries})
add_custom_target(fuzzers)
foreach(name reader indexer rules replayer)
    add_executable(fuzz_${name} fuzz_${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
endforeach()

list(FILTER sources INCLUDE REGEX /replayer/[^/]*$)
target_sources(fuzz_replayer PRIVATE ${sources})
target_link_options(fuzz_replayer PRIVATE LINKER:--wrap=__sanitizer_cov_8bit_counters_init)
