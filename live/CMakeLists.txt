# The quirks layer's two libraries; host/entry.h says why there are two.
cltape_glob(system/*.c)
add_library(cltape_live_system STATIC ${sources})
target_link_libraries(cltape_live_system PUBLIC cltape_recorder_core)

add_library(cltape_quirks_layer MODULE layer/layer.c $<TARGET_OBJECTS:cltape_layer_interface>)
target_link_libraries(cltape_quirks_layer PRIVATE cltape_live_system)
set_target_properties(cltape_quirks_layer PROPERTIES OUTPUT_NAME cltape_quirks)

cltape_glob(host/*.c)
add_library(cltape_actions MODULE ${sources})
target_link_libraries(cltape_actions PRIVATE cltape_live_system cltape_quirks)

if(WIN32)
    cltape_export(cltape_quirks_layer clGetLayerInfo clInitLayer clInitLayerWithProperties clDeinitLayer
                  cltape_layer_call)
    cltape_export(cltape_actions cltape_live_open)
else()
    target_link_options(cltape_actions PRIVATE LINKER:--as-needed)
endif()
file(RELATIVE_PATH shipped_rules /${CLTAPE_LIBRARY_DIR} /${CLTAPE_DATA_DIR}/quirks.ini)
target_compile_definitions(cltape_actions PRIVATE CLTAPE_SHIPPED_RULES="${shipped_rules}")
cltape_install_in_program(cltape_quirks_layer cltape_actions)
