cltape_glob(*.c)
if(WIN32)
    # Only commands that Windows lacks write files or call a driver.
    list(FILTER sources EXCLUDE REGEX "cleaner|driver_memory|output|_file")
endif()
add_library(cltape_common STATIC ${sources})
target_link_libraries(cltape_common PUBLIC cltape_format PkgConfig::GLIB)
