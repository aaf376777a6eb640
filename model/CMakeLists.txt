cltape_glob(*.c)
add_library(cltape_model STATIC ${sources})
cltape_publish_headers(cltape_model model)
target_link_libraries(cltape_model PUBLIC cltape_common m)
