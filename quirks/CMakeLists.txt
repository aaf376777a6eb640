cltape_glob(*.c)
add_library(cltape_quirks STATIC ${sources})
target_link_libraries(cltape_quirks PUBLIC cltape_common)

configure_file(quirks.ini ${PROJECT_BINARY_DIR}/${CLTAPE_DATA_DIR}/quirks.ini COPYONLY)
install(FILES quirks.ini DESTINATION ${CLTAPE_DATA_DIR})
