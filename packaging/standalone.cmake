# The tarball's command and its quirks layer need only glibc. Their libraries are linked in rather than put beside it,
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

# The LGPL asks that users can link these with their own GLib or libseccomp. So all of a target's own
# code first becomes one object file, which goes into the tarball too.
function(cltape_standalone name target)
    list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:cltape_\\0>")
    add_custom_command(OUTPUT ${target}.o DEPENDS ${target} COMMAND_EXPAND_LISTS
                       COMMAND ${CMAKE_LINKER} --relocatable --strip-debug -o ${target}.o $<TARGET_OBJECTS:${target}> ${ARGN})
    target_sources(${name} PRIVATE ${target}.o)
    target_link_libraries(${name} PRIVATE ${archives} ${archives} Threads::Threads ${CMAKE_DL_LIBS} m)
    target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
    set_target_properties(${name} PROPERTIES OUTPUT_NAME ${target} LINKER_LANGUAGE C)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.o DESTINATION ${CLTAPE_DATA_DIR} COMPONENT standalone EXCLUDE_FROM_ALL)
endfunction()

add_executable(standalone)
cltape_standalone(standalone cltape analysis replayer quirks model recorder recorder_core common format api)
install(TARGETS standalone DESTINATION bin COMPONENT standalone EXCLUDE_FROM_ALL)

add_library(standalone_actions MODULE)
cltape_standalone(standalone_actions cltape_actions live_system quirks recorder_core common api)
target_link_options(standalone_actions PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
install(TARGETS standalone_actions DESTINATION ${CLTAPE_LIBRARY_DIR} COMPONENT standalone EXCLUDE_FROM_ALL)
