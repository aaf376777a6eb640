# The part that the recorder layer takes into a program: it needs only libc.
cltape_glob(api/*.c base/*.c call/*.c)
add_library(cltape_api STATIC ${sources})
target_include_directories(cltape_api SYSTEM PUBLIC ${XXHASH_INCLUDE_DIRS})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set_source_files_properties(base/hash_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-O3;${AVX_OPTIONS}")
endif()

file(GLOB sources CONFIGURE_DEPENDS trace/*.c)
add_library(cltape_format STATIC ${sources})
target_link_libraries(cltape_format PUBLIC cltape_api PkgConfig::XXHASH PRIVATE PkgConfig::ZSTD
                      Threads::Threads)
set_source_files_properties(trace/filter.c PROPERTIES COMPILE_OPTIONS -O3) # for vector code
set_source_files_properties(base/hash_avx2.c trace/filter.c PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
