/* Programs from source, from parts and from SPIR-V. */
#include "tests/programs/checks.h"

SUITE(program_kinds);

SCENARIO(program_kinds, source_in_pieces)
SCENARIO(program_kinds, asynchronous_build)
SCENARIO(program_kinds, rebuilt_after_failure)
SCENARIO(program_kinds, compile_and_link)
SCENARIO(program_kinds, generated_header)
SCENARIO(program_kinds, asynchronous_compile_and_link)
SCENARIO_ON(intel, program_kinds, asynchronous_build)
SCENARIO_ON(intel, program_kinds, asynchronous_compile_and_link)

SUITE(spirv);

SCENARIO_ON(pocl_7_1, spirv, specialised)
SCENARIO_ON(pocl_7_1, spirv, khr_form)

Test(spirv, has_facts_and_needs_no_variation_for_integers)
{
    use_pocl_7_1();
    record("spirv specialised");
    const char *repack = "XDG_CACHE_HOME=$PWD cltape repack --facts " TRACE;
    assert_contains(run("PATH=\"$PREFIX/bin\" %s", repack)->err, "install llvm-spirv");
    json_t *facts = json_of(run_ok("%s && cat cltape/facts/*", repack));
    cr_assert(flag_at(facts, "kernels.0.parameters.0.written"));
    cr_assert_null(json_object_get(facts, "why_not_varied"));
}

/* This driver describes no parameter of such a kernel, so the faulty one finds nothing to corrupt.
 */
SCENARIO_WITH(SKIP, intel, spirv, specialised)
SCENARIO_WITH(SKIP, intel, spirv, khr_form)
