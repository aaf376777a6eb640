# What is installed besides the programs, and the two packages.

if(NOT CMAKE_CROSSCOMPILING AND NOT CLTAPE_FUZZ AND NOT CLTAPE_RACES)
    add_custom_command(OUTPUT cltape.1 COMMAND cltape --man-page > cltape.1 DEPENDS cltape)
    add_custom_target(man_page ALL DEPENDS cltape.1)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cltape.1 DESTINATION share/man/man1)
endif()
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME cltape)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/cltape)
install(DIRECTORY ../docs DESTINATION share/doc/cltape USE_SOURCE_PERMISSIONS)

if(NOT CLTAPE_SANITIZE AND NOT CLTAPE_FUZZ AND NOT CLTAPE_RACES)
    include(standalone.cmake)
endif()

# Code from these headers is compiled into every package.
find_file(XXHASH_HEADER xxhash.h HINTS ${XXHASH_INCLUDE_DIRS})
set(CPACK_CLTAPE_BUNDLED ${XXHASH_HEADER} ${OPENCL_INCLUDE_DIR}/CL/cl_icd.h)
set(CPACK_CLTAPE_NOTICES share/doc/cltape/libraries)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/notices.cmake)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/contents.cmake)
set(CPACK_MONOLITHIC_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_FILE_NAME cltape-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The cltape project")
set(CPACK_PACKAGE_DESCRIPTION
    "cltape writes every call and buffer of an OpenCL program into one trace, runs
that trace again on any driver, and says whether the results are the same.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 | libopencl1")
if(CLTAPE_INSPECTOR)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
        "clang-${CLTAPE_LLVM_VERSION}, llvm-spirv-${CLTAPE_LLVM_VERSION}, oclgrind")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cvise, pocl-opencl-icd, spirv-tools")
include(CPack)
