# What runs inside the recorded program. It needs only libc.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS capture/*.c includes/*.c os/*.c)
add_library(cltape_recorder_core STATIC ${sources} channel/sender.c layer/gaps.c)
cltape_publish_headers(cltape_recorder_core recorder)
target_link_libraries(cltape_recorder_core PUBLIC cltape_api Threads::Threads ${CMAKE_DL_LIBS})

add_library(cltape_layer MODULE layer/layer.c)
add_library(cltape_standin MODULE standin/standin.c standin/linux_libraries.c)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/standin/exports.map)
target_link_options(cltape_standin PRIVATE LINKER:-soname,libOpenCL.so.1 LINKER:--version-script,${exports})
set_target_properties(cltape_standin PROPERTIES LINK_DEPENDS ${exports})

foreach(library cltape_layer cltape_standin)
    target_link_libraries(${library} PRIVATE cltape_recorder_core)
    # Drivers' threads may hold our callbacks after the loader has closed us.
    target_link_options(${library} PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
    set_target_properties(${library} PROPERTIES
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLTAPE_LIBRARY_DIR})
    install(TARGETS ${library} DESTINATION ${CLTAPE_LIBRARY_DIR})
endforeach()

# What runs in `cltape record`.
file(GLOB sources CONFIGURE_DEPENDS collector/*.c)
add_library(cltape_recorder STATIC ${sources} channel/clock.c channel/receiver.c)
target_link_libraries(cltape_recorder PUBLIC cltape_recorder_core cltape_format)
