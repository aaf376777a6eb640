cltape_glob(*.c)
add_library(cltape_model STATIC ${sources})
target_link_libraries(cltape_model PUBLIC cltape_common m PRIVATE PkgConfig::JANSSON)
