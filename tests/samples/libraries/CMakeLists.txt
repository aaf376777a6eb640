# Libraries that the samples load.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${samples_dir}/libraries)
set(CMAKE_SKIP_BUILD_RPATH ON)

add_library(closing_loader SHARED closing_loader.c)
set_target_properties(closing_loader PROPERTIES OUTPUT_NAME OpenCL SOVERSION 1)

add_library(last_call MODULE last_call.c)
target_link_libraries(last_call PRIVATE closing_loader)

add_library(cautious_layer MODULE cautious_layer.c)

add_dependencies(samples last_call cautious_layer)
