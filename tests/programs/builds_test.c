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

/* This driver describes no parameter of such a kernel, so the faulty one finds nothing to corrupt.
 */
SCENARIO_WITH(SKIP, intel, spirv, specialised)
SCENARIO_WITH(SKIP, intel, spirv, khr_form)
