# What runs inside the recorded program. It needs only libc.
cltape_glob(capture/*.c includes/*.c os/*.c portable/*.c)
add_library(cltape_recorder_core STATIC ${sources} channel/bulk.c channel/sender.c layer/dispatch.c)
target_link_libraries(cltape_recorder_core PUBLIC cltape_api)

# Installs libraries that are loaded into the user's program.
function(cltape_install_in_program)
    if(WIN32)
        set_target_properties(${ARGN} PROPERTIES PREFIX "")
    else()
        # Drivers' threads may hold our callbacks after the loader has closed us.
        set_property(TARGET ${ARGN} APPEND PROPERTY LINK_OPTIONS LINKER:-z,nodelete LINKER:--no-undefined)
    endif()
    set_target_properties(${ARGN} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLTAPE_LIBRARY_DIR})
    install(TARGETS ${ARGN} DESTINATION ${CLTAPE_LIBRARY_DIR})
endfunction()

add_library(cltape_layer_interface OBJECT layer/layer.c)
add_library(cltape_layer MODULE layer/recording.c $<TARGET_OBJECTS:cltape_layer_interface>)
cltape_glob(standin/*.c)
add_library(cltape_standin MODULE ${sources})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/standin/exports.map)

if(WIN32)
    file(READ ${exports} map)
    string(REGEX MATCHALL " cl[A-Za-z0-9_]+" names "${map}")
    cltape_export(cltape_standin ${names})
    cltape_export(cltape_layer clGetLayerInfo clInitLayer clInitLayerWithProperties clDeinitLayer
                  cltape_layer_call cltape_layer_access cltape_layer_note_exit)
    target_link_libraries(cltape_recorder_core PUBLIC ntdll)
else()
    target_link_libraries(cltape_recorder_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
    target_link_options(cltape_standin PRIVATE LINKER:-soname,libOpenCL.so.1 LINKER:--version-script,${exports})
    set_target_properties(cltape_standin PROPERTIES LINK_DEPENDS ${exports})
    # `cltape run` puts this folder into LD_LIBRARY_PATH.
    set(folder ${PROJECT_BINARY_DIR}/${CLTAPE_LIBRARY_DIR}/standin)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ../libcltape_standin.so ${folder}/libOpenCL.so.1 SYMBOLIC)
    file(CREATE_LINK ../libcltape_standin.so ${folder}/libOpenCL.so SYMBOLIC)
    install(DIRECTORY ${folder} DESTINATION ${CLTAPE_LIBRARY_DIR})
endif()
target_link_libraries(cltape_layer PRIVATE cltape_recorder_core)
target_link_libraries(cltape_standin PRIVATE cltape_recorder_core)
cltape_install_in_program(cltape_layer cltape_standin)

# What runs in `cltape record`.
cltape_glob(collector/*.c)
add_library(cltape_recorder STATIC ${sources} channel/receiver.c)
target_link_libraries(cltape_recorder PUBLIC cltape_recorder_core cltape_format)
