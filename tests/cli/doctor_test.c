/* `cltape doctor` finds what is wrong with a machine, and says what to do. */
#include "tests/harness/harness.h"

SUITE(doctor);

static const char *diagnosis(int status, const char *environment)
{
    const struct run *doctor = run("%s cltape doctor --json", environment);
    assert_status(doctor, status);
    cr_assert_eq(flag_at(json_of(doctor), "ok"), !status);
    return listed(json_of(doctor), "checks");
}

Test(doctor, a_healthy_machine_records_and_replays)
{
    assert_contains(diagnosis(0, ""), "its replay matches");
    assert_text(run_ok("ls . \"$TMPDIR\" | grep -v :")->out, "\n");
}

Test(doctor, a_missing_driver_comes_with_advice)
{
    assert_contains(diagnosis(1, "mkdir none && OCL_ICD_VENDORS=$PWD/none"), "pocl-opencl-icd");
    assert_contains(diagnosis(1, "echo libgone.so >none/gone.icd && OCL_ICD_VENDORS=$PWD/none"),
                    "install that driver again");
}

Test(doctor, a_driver_that_computes_wrongly_is_a_problem)
{
    assert_contains(diagnosis(1, ON_FAULTY "FAULTY_CORRUPT='*'"), "fails on it");
}

Test(doctor, a_broken_installation_is_a_problem)
{
    run_ok("cp -r \"$PREFIX\" copy && rm -r copy/lib");
    assert_contains(diagnosis(1, "PATH=$PWD/copy/bin"), "cannot be recorded");
}

Test(doctor, a_driver_that_crashes_beside_a_good_one_is_a_problem)
{
    run_ok("mkdir vendors && cp \"$FAULTY\" /etc/OpenCL/vendors/pocl.icd vendors");
    const struct run *checkup = run("FAULTY_CRASH=init OCL_ICD_VENDORS=$PWD/vendors cltape doctor");
    assert_status(checkup, 1);
    assert_contains(checkup->out, "its replay matches");
}

Test(doctor, a_device_that_is_not_there_is_a_problem)
{
    const struct run *checkup = run("cltape doctor --on acme --json");
    assert_status(checkup, 1);
    cr_assert_not(flag_at(json_of(checkup), "ok"));
}
