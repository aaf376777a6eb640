# The Windows programs that the tests in ../wine run.
set(out ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${out}/samples)
set(CMAKE_SHARED_LIBRARY_PREFIX "")
set(CMAKE_SHARED_MODULE_PREFIX "")

add_library(work STATIC work.c)
target_link_libraries(work PUBLIC cltape_api)

# Linking with it imports OpenCL.dll, which is the system's unless this one lies beside the program.
add_library(layered_loader SHARED loader.c)
target_link_libraries(layered_loader PRIVATE work)
set_target_properties(layered_loader PROPERTIES OUTPUT_NAME OpenCL RUNTIME_OUTPUT_DIRECTORY ${out}/loader)

add_library(plugin SHARED plugin.c)
target_link_libraries(plugin PRIVATE work layered_loader)

add_executable(linked sample.c linked.c)
target_link_libraries(linked PRIVATE work plugin layered_loader)
add_executable(loading sample.c loading.c)
target_link_libraries(loading PRIVATE work)
set_property(TARGET linked loading APPEND PROPERTY LINK_OPTIONS -municode)

# cltape once more, on a system that refuses what REFUSE names.
add_executable(refused_cltape $<TARGET_OBJECTS:cltape> refusals.c)
target_link_libraries(refused_cltape PRIVATE $<TARGET_PROPERTY:cltape,LINK_LIBRARIES>)
add_library(refused_standin MODULE $<TARGET_OBJECTS:cltape_standin> refusals.c
            ${PROJECT_BINARY_DIR}/recorder/cltape_standin.def)
target_link_libraries(refused_standin PRIVATE cltape_recorder_core)
set_target_properties(refused_cltape PROPERTIES OUTPUT_NAME cltape RUNTIME_OUTPUT_DIRECTORY ${out}/refused)
set_target_properties(refused_standin PROPERTIES OUTPUT_NAME cltape_standin LIBRARY_OUTPUT_DIRECTORY ${out}/refused)
