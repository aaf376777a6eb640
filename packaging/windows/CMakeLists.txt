# The zip. Its DLLs are not in its top folder: a program that ran there could take them for its own.
foreach(name charset glib-2.0-0 iconv intl-8 pcre2-8 vcruntime140 zstd)
    configure_file(${prebuilt}/bin/${name}.dll ${PROJECT_BINARY_DIR}/bin/${name}.dll COPYONLY)
    install(FILES ${prebuilt}/bin/${name}.dll DESTINATION bin)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION .)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION .)
install(DIRECTORY ${PROJECT_BINARY_DIR}/libraries/notices/ DESTINATION libraries)

# Code from these files of the build machine is linked in.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libwinpthread.a
                OUTPUT_VARIABLE mingw_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CPACK_CLTAPE_BUNDLED ${mingw_runtime} ${headers}/xxhash.h ${headers}/CL/cl_icd.h)
set(CPACK_CLTAPE_NOTICES libraries)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/notices.cmake)

set(CPACK_GENERATOR ZIP)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_FILE_NAME cltape-${PROJECT_VERSION}-windows-x86_64)
include(CPack)
