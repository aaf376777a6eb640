# Windows has only what `info` needs.
if(WIN32)
    add_library(cltape_replayer STATIC harmless.c outline/id_table.c outline/source.c)
    cltape_publish_headers(cltape_replayer replayer)
    target_link_libraries(cltape_replayer PUBLIC cltape_format PkgConfig::GLIB)
    return()
endif()

# The ICD loader is opened at run time, in workers only, so it is not linked.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(cltape_replayer STATIC ${sources})
cltape_publish_headers(cltape_replayer replayer)
target_link_libraries(cltape_replayer PUBLIC cltape_common
                      PRIVATE PkgConfig::PNG PkgConfig::SECCOMP Threads::Threads ${CMAKE_DL_LIBS} m)

configure_file(quirks/quirks.ini ${PROJECT_BINARY_DIR}/${CLTAPE_DATA_DIR}/quirks.ini COPYONLY)
install(FILES quirks/quirks.ini DESTINATION ${CLTAPE_DATA_DIR})
