/* Buffers, images, samplers and pipes. */
#include "tests/programs/checks.h"

SUITE(host_memory);

SCENARIO(host_memory, use_host_ptr_mapped)
SCENARIO(host_memory, use_host_ptr_in_place)
SCENARIO(host_memory, use_host_ptr_released_while_busy)
SCENARIO(host_memory, alloc_host_ptr)
SCENARIO(host_memory, host_access_flags)
SCENARIO(host_memory, overlapping_sub_buffers)
SCENARIO(host_memory, overlapping_read_maps)
SCENARIO(host_memory, neighbouring_write_maps)
SCENARIO(host_memory, rectangles_with_holes)
SCENARIO(host_memory, created_with_properties)

/* glibc fills fresh memory with the complement of MALLOC_PERTURB_, so the two runs differ there. */
Test(host_memory, bytes_that_nothing_wrote_are_no_difference)
{
    record("env MALLOC_PERTURB_=1 host_memory partly_initialised");
    g_setenv("MALLOC_PERTURB_", "2", true);
    check_match(TRACE);
    check_increments_matter("FAULTY_CORRUPT");
}

Test(host_memory, writes_without_a_mapping_are_captured_on_request)
{
    run_ok("cltape record --watch-host-ptr -o " TRACE
           " -- host_memory use_host_ptr_without_mapping");
    check_match(TRACE);
    check_increments_matter("FAULTY_CORRUPT");
}

SUITE(image_kinds);

SCENARIO(image_kinds, every_type_transferred)
SCENARIO(image_kinds, every_type_mapped)
SCENARIO(image_kinds, every_type_from_host_memory)
SCENARIO(image_kinds, every_format)
SCENARIO(image_kinds, samplers)
SCENARIO(image_kinds, older_and_newer_creators)
SCENARIO(image_kinds, line_from_buffer)
SCENARIO_ON(intel, image_kinds, line_from_buffer)
SCENARIO_ON(intel, image_kinds, plane_from_buffer)
SCENARIO_ON(intel, image_kinds, every_format)
SCENARIO_ON(intel, image_kinds, every_type_mapped)
SCENARIO_ON(intel, image_kinds, every_type_from_host_memory)

SUITE(pipes);

SCENARIO_ON(intel, pipes, between_kernels)
