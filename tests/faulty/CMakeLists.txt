find_package(Threads REQUIRED)
find_path(FAULTY_OPENCL_HEADERS CL/cl_icd.h REQUIRED)

add_library(cltape_faulty MODULE
    argument_info.c
    arguments.c
    commands.c
    compiler.c
    contexts.c
    devices.c
    dispatch.c
    driver.c
    extensions.c
    extras.c
    fatal.c
    faults.c
    flip.c
    gl.c
    icd.c
    identity.c
    info.c
    launches.c
    limits.c
    lookup.c
    objects.c
    programs.c
    semaphores.c
    settings.c
    stale.c)
target_include_directories(cltape_faulty SYSTEM PRIVATE ${FAULTY_OPENCL_HEADERS})
target_link_libraries(cltape_faulty PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# The driver's objects point at our dispatch table for as long as they live.
target_link_options(cltape_faulty PRIVATE LINKER:-z,nodelete)

file(GENERATE OUTPUT $<TARGET_FILE_DIR:cltape_faulty>/faulty.icd
     CONTENT "$<TARGET_FILE:cltape_faulty>\n")

add_library(cltape_miscompile MODULE fatal.c layer/miscompile.c)
target_include_directories(cltape_miscompile SYSTEM PRIVATE ${FAULTY_OPENCL_HEADERS})
target_link_libraries(cltape_miscompile PRIVATE PkgConfig::GLIB)
