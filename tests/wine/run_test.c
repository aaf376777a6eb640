#include "tests/wine/wine.h"

WINE_SUITE(run);

#define RULED CLTAPE_EXE "run --quirks rules.ini -- "

static const char *write_rule(void)
{
    write_file("rules.ini",
               "[mine]\r\nreason = r\r\nsource = s\r\nos = Windows\r\nkernel = increment\r\n"
               "replace_source = += => += 1 +\r\n");
    return run_ok("wine linked.exe compute")->out;
}

Test(run, a_rule_changes_a_program_once_by_either_way_in)
{
    const char *plain = write_rule();
    assert_text(run_ok(CLTAPE_EXE "run -- linked.exe compute")->out, plain);
    const struct run *ruled = run_ok(RULED "linked.exe compute");
    cr_assert_str_neq(ruled->out, plain);
    assert_contains(ruled->err, "rule mine: the source of a program is patched");
    assert_status(run(RULED "linked.exe exit 3"), 3);
    bring_own_loader();
    assert_text(run_ok(RULED "loading.exe OpenCL.dll compute")->out, ruled->out);
    assert_text(
        run_ok("cp -r \"$WINDOWS_ZIP\" zip && OPENCL_LAYERS=\"Z:$PWD/zip/cltape_quirks.dll\" "
               "CLTAPE_QUIRKS=rules.ini wine linked.exe compute")
            ->out,
        ruled->out);
}

Test(run, a_trace_has_what_the_rule_did)
{
    const char *plain = write_rule();
    cr_assert_str_neq(
        run_ok(CLTAPE_EXE "record --quirks rules.ini -o " TRACE " -- linked.exe compute")->out,
        plain);
    assert_contains(run_ok("cltape info " TRACE)->out, "recorded under rule mine");
    assert_replays(TRACE);
}
