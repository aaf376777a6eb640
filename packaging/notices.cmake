# CPack runs this when a package's files are in place. Only packages carry notices, so an
# installation from source needs no Debian.
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/notices
                        ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/${CPACK_CLTAPE_NOTICES}
                        ${CPACK_CLTAPE_BUNDLED} ${CPACK_CLTAPE_BUNDLED_${CPACK_GENERATOR}}
                COMMAND_ERROR_IS_FATAL ANY)
