/* The facts in a trace are not trusted. */
#include "tests/forge/forge.h"
#include "tests/harness/harness.h"

SUITE(stored_facts);

#define CHECK_WITHOUT_CLANG "PATH=\"$PREFIX/bin\" cltape repack --facts " TRACE

static struct forgery *load(const char *path)
{
    return fixture_own(forgery_load(path), (GDestroyNotify)forgery_destroy);
}

Test(stored_facts, those_that_cannot_be_read_are_ignored_and_replaced)
{
    record("everyday two_kernels");
    run_ok("cltape repack --facts " TRACE " && " CHECK_WITHOUT_CLANG);
    const struct cltape_value unreadable[] = {cltape_text("{\"version\":99,\"kernels\":[]}"),
                                              cltape_text("{\"version\":1,"), cltape_number(1)};
    for (size_t i = 0; i < G_N_ELEMENTS(unreadable); i++) {
        struct forgery *trace = load(TRACE);
        forgery_find(trace, CLTAPE_RECORD_BUILD)->fields.items[CLTAPE_BUILD_FACTS] = unreadable[i];
        forgery_save(trace, TRACE);
        assert_contains(run(CHECK_WITHOUT_CLANG)->err, "install clang");
        assert_verdict(replay_on_pocl(), "match");
        run_ok("cltape repack --facts " TRACE " && " CHECK_WITHOUT_CLANG);
    }
}

Test(stored_facts, a_program_that_is_linked_from_itself_has_none)
{
    record("program_kinds asynchronous_compile_and_link");
    struct forgery *trace = load(TRACE);
    const struct cltape_function *link = &cltape_functions[CLTAPE_ID_clLinkProgram];
    struct cltape_value *arguments = forgery_find_call(trace, link->id) + CLTAPE_ENTER_ARGS;
    arguments[link->positions[CLTAPE_ARG_input_programs] - 1].items[0] =
        *CLTAPE_FIELD(forgery_find(trace, CLTAPE_RECORD_KERNEL), KERNEL_PROGRAM);
    forgery_save(trace, TRACE);
    const struct run *repacking = run("cltape repack --facts " TRACE);
    assert_status(repacking, 1);
    assert_contains(repacking->err, "stores no facts about program#2");
}
