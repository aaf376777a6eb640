# Windows has only what `info` needs.
if(WIN32)
    add_library(cltape_analysis STATIC reports/summary.c text/identity.c text/text.c)
    target_link_libraries(cltape_analysis PUBLIC cltape_model)
    return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /export/kit/[^/]*$)
add_library(cltape_analysis STATIC ${sources})
target_link_libraries(cltape_analysis PUBLIC cltape_replayer PRIVATE PkgConfig::SQLITE)

# The kit is copied into every exported program. It is compiled here only to be checked.
add_library(cltape_export_kit OBJECT export/kit/support.c export/kit/compare.c export/kit/blessed.c)
foreach(file support.h support.c compare.c blessed.c launch.c.in CMakeLists.txt.in)
    configure_file(export/kit/${file} ${PROJECT_BINARY_DIR}/${CLTAPE_DATA_DIR}/export/${file} COPYONLY)
endforeach()
install(DIRECTORY export/kit/ DESTINATION ${CLTAPE_DATA_DIR}/export)
