file(GLOB sources CONFIGURE_DEPENDS causes/*.c index/*.c reports/*.c results/*.c state/*.c text/*.c)
add_library(cltape_analysis STATIC ${sources})
cltape_publish_headers(cltape_analysis analysis)
target_link_libraries(cltape_analysis PUBLIC cltape_replayer PRIVATE PkgConfig::SQLITE)
