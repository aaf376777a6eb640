# The tarball's command needs only glibc. Its libraries are linked in rather than put beside it,
# where they would take the place of the newer ones that a driver may need. The inspector
# is as in the other package: it needs the system's LLVM in any case.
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

set(CPACK_CLTAPE_BUNDLED_TGZ ${archives})

# The LGPL asks that users can link the command with their own GLib or libseccomp. So all of its own
# code first becomes one object file, which goes into the tarball too.
set(parts analysis replayer quirks model recorder recorder_core common format api)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_FILE:cltape_\\0>")
add_custom_command(OUTPUT cltape.o DEPENDS cltape COMMAND_EXPAND_LISTS
                   COMMAND ${CMAKE_LINKER} --relocatable --strip-debug -o cltape.o $<TARGET_OBJECTS:cltape> ${parts})
add_executable(standalone cltape.o)
target_link_libraries(standalone PRIVATE ${archives} ${archives} Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(standalone PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(standalone PROPERTIES OUTPUT_NAME cltape LINKER_LANGUAGE C)
install(TARGETS standalone DESTINATION bin COMPONENT standalone EXCLUDE_FROM_ALL)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cltape.o DESTINATION ${CLTAPE_DATA_DIR} COMPONENT standalone EXCLUDE_FROM_ALL)
