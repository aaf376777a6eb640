/* A trace holds the user's data, and says so. */
#include "tests/safety/guards.h"

#include "tests/forge/forge.h"

SUITE(privacy);

Test(privacy, only_the_owner_can_read_what_holds_the_data)
{
    run_ok("umask 0 && touch " TRACE " && cltape record -o " TRACE
           " -- sh -c 'everyday two_kernels; everyday three_calls' && "
           "cltape repack " TRACE " -o small.cltape && cltape index " TRACE " -o index.db && "
           "cltape extract " TRACE " --call 16 -o one.cltape && cltape replay " TRACE
           " --db results.db --dump-outputs out && cltape report " TRACE " -o page.html");
    assert_text(
        run_ok("stat -c %%a " TRACE
               " t.2.cltape small.cltape one.cltape index.db results.db out/* page.html | uniq")
            ->out,
        "600\n");
}

Test(privacy, of_the_environment_only_driver_settings_are_stored)
{
    run_ok("API_TOKEN=hunter2 POCL_MAX_PTHREAD_COUNT=2 cltape record -o " TRACE
           " -- everyday two_kernels");
    assert_contains(listed(trace_info(), "settings"), "POCL_MAX_PTHREAD_COUNT=2");
    g_autoptr(forgery) trace = forgery_load(TRACE);
    struct cltape_buffer all = {0};
    for (guint i = 0; i < trace->records->len; i++)
        cltape_value_encode(&(struct cltape_encoder){.output = &all},
                            &forgery_record(trace, i)->fields);
    for (guint i = 0; i < trace->chunks->len; i++)
        cltape_buffer_append(&all, g_bytes_get_data(trace->chunks->pdata[i], NULL),
                             g_bytes_get_size(trace->chunks->pdata[i]));
    const char *stored = fixture_own(g_utf8_make_valid((char *)all.data, (gssize)all.size), g_free);
    cltape_buffer_release(&all);
    assert_contains(stored, "POCL_MAX");
    assert_lacks(stored, "hunter2");
    assert_lacks(stored, "XDG_CACHE");
}

Test(privacy, info_says_what_is_inside)
{
    const char *info = run_ok("cltape info " GOLDEN("includes"))->out;
    assert_matches(info, "^Contains +the command line");
    assert_matches(info, "^ +the source code or binaries of 1 program$");
    assert_matches(info, "^ +1 included file.*/tmp/golden/headers/step.h$");
    assert_matches(info, "^ +.* kB of the program's data, such as .*pictures");
    assert_number(length_at(json_of(run_ok("cltape info --json " GOLDEN("includes"))), "contains"),
                  4);
    record("everyday three_calls");
    assert_number(length_at(trace_info(), "contains"), 1);
}
