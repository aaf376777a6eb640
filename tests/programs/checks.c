#include "tests/programs/checks.h"

const struct run *record_unchanged(const char *command)
{
    const struct run *plain = run_ok("%s", command);
    const struct run *recording = record("%s", command);
    assert_text(recording->out, plain->out);
    assert_text(programs_errors(recording), plain->err);
    return recording;
}

const struct run *replay_in_place(void)
{
    return run("cltape replay " TRACE " --json");
}

json_t *check_match(const char *trace)
{
    const struct run *replay = run("cltape replay %s --json", trace);
    json_t *report = assert_verdict(replay, "match");
    cr_assert_geq(number_at(report, "outputs_checked"), 1, "%s", run_describe(replay));
    assert_text(json_as_text(value_at(report, "adaptations")), "[]");
    return report;
}

json_t *check_wrong_bytes(const char *trace, const char *fault)
{
    const struct run *replay = run("cltape replay %s --json --on \"$FAULTY\",'%s'", trace, fault);
    json_t *report = assert_verdict(replay, "mismatch");
    cr_assert(json_is_integer(value_at(report, "first.offset")), "%s", run_describe(replay));
    return report;
}

void check_increments_matter(const char *fault)
{
    long long launches = query_number("SELECT count(*) FROM calls WHERE kernel = 'increment' AND "
                                      "function = 'clEnqueueNDRangeKernel'");
    cr_assert_geq(launches, 1);
    check_wrong_bytes(TRACE, text("%s=increment:1", fault));
    if (launches > 1)
        check_wrong_bytes(TRACE, text("%s=increment:%lld", fault, launches));
}

void check_scenario(const char *command, const char *fault)
{
    assert_lacks(record_unchanged(command)->err, "cltape: warning");
    cr_assert_not(file_exists("t.2.cltape"));
    assert_number(number_at(check_match(TRACE), "uninitialised_bytes"), 0);
    check_increments_matter(fault);
}
