# The inspector is a program of its own. Drivers bring their own LLVM, and loading one takes longer
# than many a replay, so `cltape` must not link it.
if(WIN32 OR NOT CLTAPE_INSPECTOR)
    return()
endif()

find_program(LLVM_CONFIG llvm-config)
if(LLVM_CONFIG)
    execute_process(COMMAND ${LLVM_CONFIG} --includedir --libdir OUTPUT_VARIABLE llvm_folders
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "\n" ";" llvm_folders ${llvm_folders})
    find_path(LLVM_INCLUDE_DIR llvm-c/Core.h PATHS ${llvm_folders} NO_DEFAULT_PATH)
    find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h PATHS ${llvm_folders} NO_DEFAULT_PATH)
    find_library(LLVM_LIBRARY LLVM PATHS ${llvm_folders} NO_DEFAULT_PATH)
    find_library(LIBCLANG_LIBRARY clang PATHS ${llvm_folders} NO_DEFAULT_PATH)
endif()
if(NOT LLVM_INCLUDE_DIR OR NOT LIBCLANG_INCLUDE_DIR OR NOT LLVM_LIBRARY OR NOT LIBCLANG_LIBRARY)
    message(FATAL_ERROR "The inspector needs llvm-config, LLVM and libclang. Install llvm-dev and "
                        "libclang-dev, or give -DCLTAPE_INSPECTOR=OFF")
endif()

execute_process(COMMAND ${LLVM_CONFIG} --version OUTPUT_VARIABLE llvm_version)
string(REGEX MATCH "^[0-9]+" llvm_version ${llvm_version})
set(CLTAPE_LLVM_VERSION ${llvm_version} PARENT_SCOPE)

cltape_glob(*.c)
list(REMOVE_ITEM sources main.c)
add_library(cltape_inspector STATIC ${sources})
target_include_directories(cltape_inspector SYSTEM PUBLIC ${LLVM_INCLUDE_DIR} ${LIBCLANG_INCLUDE_DIR})
target_link_libraries(cltape_inspector PUBLIC cltape_model PkgConfig::JANSSON ${LIBCLANG_LIBRARY} ${LLVM_LIBRARY})

# The OpenCL C that goes into programs is compiled in. This joins files into one list of bytes.
function(embed name)
    set(bytes "")
    foreach(path ${ARGN})
        file(READ ${path} part HEX)
        string(APPEND bytes ${part})
    endforeach()
    string(REGEX REPLACE ".." "0x\\0," bytes ${bytes})
    file(CONFIGURE OUTPUT embedded/${name} CONTENT "${bytes}\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()
embed(helpers.inc variation/helpers.cl)
embed(checking/helpers.inc ../model/programs/launch_control.h checking/helpers.cl)
target_include_directories(cltape_inspector PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

add_executable(cltape-inspect main.c)
target_link_libraries(cltape-inspect PRIVATE cltape_inspector)
set_target_properties(cltape-inspect PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLTAPE_PROGRAM_DIR})
install(TARGETS cltape-inspect DESTINATION ${CLTAPE_PROGRAM_DIR})
