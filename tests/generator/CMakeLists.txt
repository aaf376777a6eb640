add_executable(generator
    box.c
    buffers.c
    device.c
    fill.c
    gates.c
    images.c
    kernels.c
    main.c
    maps.c
    memory.c
    order.c
    random.c
    svm.c
    waits.c)
target_link_libraries(generator PRIVATE sample_support)
set_target_properties(generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${samples_dir})
add_dependencies(samples generator)
