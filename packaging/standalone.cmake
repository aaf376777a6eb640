# The tarball's command needs only glibc. Its libraries are linked in rather than put beside it,
# where they would take the place of the newer ones that a driver may need.
pkg_check_modules(BUNDLED QUIET glib-2.0 jansson libpng libseccomp libxxhash libzstd sqlite3)
list(REMOVE_ITEM BUNDLED_STATIC_LIBRARIES m dl pthread)
foreach(name ${BUNDLED_STATIC_LIBRARIES})
    find_library(${name}_ARCHIVE lib${name}.a HINTS ${BUNDLED_STATIC_LIBRARY_DIRS})
    if(NOT ${name}_ARCHIVE)
        install(CODE "message(FATAL_ERROR \"The tarball needs lib${name}.a; install it, or give -G DEB\")"
                COMPONENT standalone EXCLUDE_FROM_ALL)
        return()
    endif()
    list(APPEND archives ${${name}_ARCHIVE})
endforeach()

add_executable(standalone $<TARGET_OBJECTS:cltape>)
foreach(part analysis replayer model recorder recorder_core common format api)
    target_link_libraries(standalone PRIVATE $<TARGET_FILE:cltape_${part}>)
endforeach()
target_link_libraries(standalone PRIVATE ${archives} ${archives} Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(standalone PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(standalone PROPERTIES OUTPUT_NAME cltape LINKER_LANGUAGE C)
add_dependencies(standalone cltape)
install(TARGETS standalone DESTINATION bin COMPONENT standalone EXCLUDE_FROM_ALL)

foreach(package libglib2.0-dev libpcre2-dev libjansson-dev libpng-dev zlib1g-dev
                libseccomp-dev libxxhash-dev libzstd-dev libsqlite3-dev)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} DESTINATION share/doc/cltape/libraries RENAME ${package}.txt
            COMPONENT standalone EXCLUDE_FROM_ALL OPTIONAL)
endforeach()
