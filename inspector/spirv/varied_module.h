/* Writes the varied module of a program that is made from SPIR-V. It is to that program what a
 * varied source (inspector/variation/variation.h) is to one in OpenCL C, and has the same helpers:
 *
 *     define float @f(float %x)             define float @f(float %x, i32 %v)
 *       %r = fmul float %x, %x                %s = xor i32 %v, SITE
 *                                             %r = call float @cltape_mul_float(%x, %x, %s)
 *
 * llvm-spirv turns the unit into LLVM IR and back. signatures.c adds the parameter, operations.c
 * and images.c call the helpers, and clang compiles those. */
#pragma once

#include "inspector/compile/tools.h"
#include "model/programs/facts.h"
#include "model/programs/inspector_request.h"

/* Sets `varied_module` or `why_not_varied` in the facts, or neither if there is nothing to vary.
 * The request has one unit. `kernels` names those that are launched, and ends with NULL. */
void cltape_varied_module_write(const struct cltape_tools *tools,
                                const struct cltape_value *request, const char *const *kernels,
                                struct cltape_program_facts *facts);
