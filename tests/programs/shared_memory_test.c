/* SVM and USM, with the pointers that programs store in them. */
#include "tests/programs/checks.h"

SUITE(shared_memory);

SCENARIO(shared_memory, coarse_mapped)
SCENARIO(shared_memory, coarse_copied)
SCENARIO(shared_memory, freed_by_callback)
SCENARIO(shared_memory, fine_between_launches)
SCENARIO(shared_memory, fine_filled_behind_user_event)
SCENARIO(shared_memory, fine_double_buffered)
SCENARIO(shared_memory, fine_as_host_side_of_transfers)
SCENARIO(shared_memory, buffer_over_allocation)
SCENARIO(shared_memory, fine_linked_list)
SCENARIO(shared_memory, coarse_linked_list)
SCENARIO(shared_memory, pointer_in_plain_buffer)
SCENARIO_ON(intel, shared_memory, fine_linked_list)
SCENARIO_ON(intel, shared_memory, coarse_linked_list)

/* Eight bytes off, it still points into the right allocation. */
Test(shared_memory, a_wrong_stored_pointer_is_a_mismatch)
{
    enum {
        OFFSET_OF_LAST = 1024 + sizeof(void *)
    };
    record("shared_memory fine_linked_list");
    check_wrong_bytes(TRACE, text("FAULTY_CORRUPT=increment:::%d:3", OFFSET_OF_LAST));
}

/* It takes about a second, and minutes if each launch looks at all the unfinished ones. */
Test(shared_memory, a_long_run_of_launches_records_in_linear_time)
{
    cr_assert_lt(record_unchanged("shared_memory fine_long_run")->seconds, 30);
}

SUITE(usm);

#define USM(name) SCENARIO_ON(pocl_7_1, usm, name) SCENARIO_ON(intel, usm, name)

USM(device_memory)
USM(host_memory)
USM(shared_memory)
USM(indirect_linked_list)
