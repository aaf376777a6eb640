file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(cltape_analysis STATIC ${sources})
cltape_publish_headers(cltape_analysis analysis)
target_link_libraries(cltape_analysis PUBLIC cltape_replayer PRIVATE PkgConfig::SQLITE)
