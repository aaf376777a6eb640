# Windows only records.
if(WIN32)
    return()
endif()

# The ICD loader is opened at run time, in workers only, so it is not linked.
cltape_glob(*.c)
add_library(cltape_replayer STATIC ${sources})
target_link_libraries(cltape_replayer PUBLIC cltape_model cltape_quirks
                      PRIVATE PkgConfig::PNG PkgConfig::SECCOMP Threads::Threads ${CMAKE_DL_LIBS})

# The version is empty in a build without the inspector.
set_source_files_properties(inspection/inspector.c inspection/subprocess.c PROPERTIES COMPILE_DEFINITIONS
    "CLTAPE_PROGRAM_DIR=\"${CLTAPE_PROGRAM_DIR}\";CLTAPE_LLVM_VERSION=\"${CLTAPE_LLVM_VERSION}\"")
