# The libraries of the Windows build, under the names that pkg-config gives them on Linux.
# `./dev windows` puts them into the build folder.
set(prebuilt ${PROJECT_BINARY_DIR}/libraries/conda/Library)
set(jansson_sources ${PROJECT_BINARY_DIR}/libraries/jansson)
if(NOT EXISTS ${prebuilt} OR NOT EXISTS ${jansson_sources})
    message(FATAL_ERROR "GLib, zstd and Jansson for Windows are missing; run ./dev windows")
endif()

set(CLTAPE_LIBRARY_DIR bin)
set(CLTAPE_DATA_DIR bin)
add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN _FILE_OFFSET_BITS=64)
add_link_options(-static-libgcc)
# gcc does not align the stack for AVX on Windows.
set(AVX_OPTIONS -Wa,-muse-unaligned-vector-move)

# These headers are the same for every system. The rest of /usr/include must stay out of sight.
set(headers ${PROJECT_BINARY_DIR}/libraries/include)
file(MAKE_DIRECTORY ${headers})
foreach(name CL glib-2.0 xxhash.h)
    file(CREATE_LINK /usr/include/${name} ${headers}/${name} SYMBOLIC)
endforeach()
include_directories(SYSTEM ${headers})

# The prebuilt GLib comes without its header of types, so this makes one from Linux's.
# The difference is that a long has only 32 bits on Windows.
file(READ /usr/lib/x86_64-linux-gnu/glib-2.0/include/glibconfig.h config)
string(REGEX REPLACE "signed long" "signed long long" config "${config}")
string(REGEX REPLACE "(FORMAT|MODIFIER)([ \t]+.)l" "\\1\\2ll" config "${config}")
string(REGEX REPLACE "(val##U?L)" "\\1L" config "${config}")
string(REGEX REPLACE "[(]g(u?)long[)] [(]([piu])[)]" "(g\\1intptr) (\\2)" config "${config}")
string(REGEX REPLACE "(SIZE[ \t]+G_M[AXINU]+)LONG" "\\1INT64" config "${config}")
string(REGEX REPLACE "GLIB_SIZEOF_LONG +8" "GLIB_SIZEOF_LONG 4" config "${config}")
string(REGEX REPLACE "#define GLIB_HAVE_ALLOCA_H" "#define G_PLATFORM_WIN32" config "${config}")
string(REGEX REPLACE "G_OS_UNIX" "G_OS_WIN32" config "${config}")
file(CONFIGURE OUTPUT ${headers}/glibconfig.h CONTENT "${config}" @ONLY)

function(cltape_import name)
    cmake_parse_arguments(PARSE_ARGV 1 library "" "" "HEADERS;LINK;DEFINE")
    add_library(${name} INTERFACE IMPORTED)
    target_include_directories(${name} INTERFACE ${library_HEADERS})
    target_link_libraries(${name} INTERFACE ${library_LINK})
    target_compile_definitions(${name} INTERFACE ${library_DEFINE})
endfunction()

cltape_import(Threads::Threads LINK -l:libwinpthread.a)
cltape_import(PkgConfig::XXHASH DEFINE XXH_INLINE_ALL=)
cltape_import(PkgConfig::ZSTD HEADERS ${prebuilt}/include LINK ${prebuilt}/bin/zstd.dll)
cltape_import(PkgConfig::GLIB HEADERS ${headers}/glib-2.0 LINK ${prebuilt}/bin/glib-2.0-0.dll)
cltape_import(PkgConfig::JANSSON HEADERS ${jansson_sources}/build/include
              LINK ${jansson_sources}/build/lib/libjansson.a)

# Gives a library a .def file with these names.
function(cltape_export library)
    list(JOIN ARGN "\n" names)
    file(CONFIGURE OUTPUT ${library}.def CONTENT "EXPORTS\n${names}\n")
    target_sources(${library} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${library}.def)
endfunction()
