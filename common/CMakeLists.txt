cltape_glob(*.c)
if(WIN32)
    # Only commands that Windows lacks write files.
    list(FILTER sources EXCLUDE REGEX "cleaner|output")
endif()
add_library(cltape_common STATIC ${sources})
target_link_libraries(cltape_common PUBLIC cltape_format PkgConfig::GLIB)
