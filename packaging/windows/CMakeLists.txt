# The zip. Its DLLs are not in its top folder: a program that ran there could take them for its own.
foreach(name charset glib-2.0-0 iconv intl-8 pcre2-8 vcruntime140 zstd)
    configure_file(${prebuilt}/bin/${name}.dll ${PROJECT_BINARY_DIR}/bin/${name}.dll COPYONLY)
    install(FILES ${prebuilt}/bin/${name}.dll DESTINATION bin)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION .)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libraries/notices/ DESTINATION libraries)

set(CPACK_GENERATOR ZIP)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_FILE_NAME cltape-${PROJECT_VERSION}-windows-x86_64)
include(CPack)
