# The commands that use this do not exist on Windows.
if(WIN32)
    return()
endif()

cltape_glob(*.c)
add_library(cltape_common STATIC ${sources})
cltape_publish_headers(cltape_common common)
target_link_libraries(cltape_common PUBLIC cltape_format PkgConfig::GLIB)
