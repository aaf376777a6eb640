# CPack reads this for each package. The tarball has another build of the command.
if(CPACK_GENERATOR STREQUAL TGZ)
    list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
    set(CPACK_INSTALL_CMAKE_PROJECTS ${build} cltape Unspecified / ${build} cltape standalone /)
endif()
