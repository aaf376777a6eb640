#include "tests/wine/wine.h"

void wine_enter(void)
{
    fixture_enter();
    g_setenv("WINEDLLOVERRIDES", "winedbg.exe=d;opencl=n,b", true);
    run_ok("cp \"$WINDOWS_BUILD\"/tests/samples/* .");
}

void bring_own_loader(void)
{
    run_ok("cp \"$WINDOWS_BUILD/tests/loader/OpenCL.dll\" .");
}

void assert_replays(const char *trace)
{
    json_t *report = assert_verdict(run("cltape replay --json '%s' --on pocl.icd", trace), "match");
    cr_assert_geq(number_at(report, "outputs_checked"), 2);
    assert_number(number_at(report, "uninitialised_bytes"), 0);
    assert_verdict(
        run("cltape replay --json '%s' --on \"$FAULTY,FAULTY_CORRUPT=increment\"", trace),
        "mismatch");
}

void use_plain_wine(void)
{
    g_setenv("WINEDLLOVERRIDES", "winedbg.exe=d", true);
}
