if(WIN32)
    set(sources help.c live_options.c main.c output.c windows/system.c commands/info.c commands/record.c
                commands/run.c commands/verify.c)
else()
    cltape_glob(*.c)
endif()
add_executable(cltape ${sources})
target_compile_definitions(cltape PRIVATE CLTAPE_LIBRARY_DIR="${CLTAPE_LIBRARY_DIR}"
                                          CLTAPE_DATA_DIR="${CLTAPE_DATA_DIR}")
target_link_libraries(cltape PRIVATE cltape_recorder cltape_analysis cltape_quirks
                                     PkgConfig::GLIB PkgConfig::JANSSON)
set_target_properties(cltape PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(cltape cltape_layer cltape_standin cltape_quirks_layer cltape_actions)
if(TARGET cltape-inspect)
    add_dependencies(cltape cltape-inspect)
endif()
install(TARGETS cltape DESTINATION bin COMPONENT command)
