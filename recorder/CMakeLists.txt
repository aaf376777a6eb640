# What runs inside the recorded program. It needs only libc.
cltape_glob(capture/*.c includes/*.c os/*.c portable/*.c)
add_library(cltape_recorder_core STATIC ${sources} channel/sender.c layer/dispatch.c)
target_link_libraries(cltape_recorder_core PUBLIC cltape_api)

add_library(cltape_layer MODULE layer/layer.c)
cltape_glob(standin/*.c)
add_library(cltape_standin MODULE ${sources})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/standin/exports.map)
set(libraries cltape_layer cltape_standin)

if(WIN32)
    file(READ ${exports} map)
    string(REGEX MATCHALL " cl[A-Za-z0-9_]+" names "${map}")
    cltape_export(cltape_standin ${names})
    cltape_export(cltape_layer clGetLayerInfo clInitLayer clInitLayerWithProperties clDeinitLayer
                  cltape_layer_call cltape_layer_note_exit)
    target_link_libraries(cltape_recorder_core PUBLIC ntdll)
    set_target_properties(${libraries} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
else()
    target_link_libraries(cltape_recorder_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
    target_link_options(cltape_standin PRIVATE LINKER:-soname,libOpenCL.so.1 LINKER:--version-script,${exports})
    set_target_properties(cltape_standin PROPERTIES LINK_DEPENDS ${exports})
    # Drivers' threads may hold our callbacks after the loader has closed us.
    set_property(TARGET ${libraries} APPEND PROPERTY LINK_OPTIONS LINKER:-z,nodelete LINKER:--no-undefined)
    set_target_properties(${libraries} PROPERTIES
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLTAPE_LIBRARY_DIR})
endif()
foreach(library ${libraries})
    target_link_libraries(${library} PRIVATE cltape_recorder_core)
endforeach()
install(TARGETS ${libraries} DESTINATION ${CLTAPE_LIBRARY_DIR})

# What runs in `cltape record`.
cltape_glob(collector/*.c)
add_library(cltape_recorder STATIC ${sources} channel/receiver.c)
target_link_libraries(cltape_recorder PUBLIC cltape_recorder_core cltape_format)
