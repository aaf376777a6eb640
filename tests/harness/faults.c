#include "tests/harness/faults.h"

const char *faulty(const char *variables)
{
    return text("\"$FAULTY,POCL_CACHE_DIR=$POCL_CACHE_DIR,%s\"", variables);
}

const struct run *run_on_pair(const char *command, const char *bad_variables, const char *options)
{
    return run("cltape %s " TRACE " --json --good %s --bad %s %s %s", command, faulty(""),
               faulty(bad_variables), g_str_equal(command, "bisect") ? "" : "--no-check", options);
}

long long launch_id(const char *kernel, int nth)
{
    return query_number("SELECT id FROM calls WHERE function = 'clEnqueueNDRangeKernel' AND kernel "
                        "= '%s' ORDER BY id LIMIT 1 OFFSET %d",
                        kernel, nth - 1);
}

const struct run *export_and_compile(const char *trace, const char *options)
{
    const struct run *export = run_ok("rm -rf c && cltape export %s --c c %s", trace, options);
    assert_text(run_ok("cd c && cc -Wall -Wextra -Werror *.c -lOpenCL -lm")->err, "");
    return export;
}

const struct run *run_exported(const char *variables)
{
    return run("cd c && $FOREIGN " ON_FAULTY "%s ./a.out", variables);
}
