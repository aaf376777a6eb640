/* Oclgrind gives the border colour for any read outside an image, and lets a write beyond one row
 * land in the next. So each call is preceded by a test of its coordinates. */
#include "inspector/checking/steps.h"

#include <string.h>

static bool mentions(LLVMValueRef call, const char *part)
{
    return strstr(cltape_ir_name(cltape_ir_callee(call)), part);
}

bool cltape_image_reads_integers(LLVMValueRef read)
{
    return !cltape_ir_is_real(LLVMTypeOf(read));
}

LLVMValueRef cltape_image_sampler(LLVMValueRef read)
{
    if (!mentions(read, "ocl_sampler"))
        return NULL;
    LLVMValueRef sampler = LLVMGetOperand(read, 1);
    if (cltape_checked_role(sampler) == CLTAPE_IR_SAMPLER)
        return LLVMIsAConstantInt(LLVMGetOperand(sampler, 0));
    return cltape_kernel_parameter_index(sampler) >= 0 ? sampler : NULL;
}

/* Returns the bits of a read's sampler, or NULL if there is nothing to test. */
static LLVMValueRef sampler_bits(const struct cltape_checked_module *checked, LLVMValueRef read)
{
    LLVMValueRef sampler = cltape_image_sampler(read);
    int64_t bits = 0;
    if (sampler && !cltape_ir_constant(sampler, &bits)) {
        LLVMValueRef index =
            cltape_checked_ulong(checked, (uint64_t)cltape_kernel_parameter_index(sampler));
        return cltape_ir_call(checked->builder, "cltape_argument", LLVMTypeOf(index),
                              (LLVMValueRef[]){index, NULL});
    }
    bool is_safe = bits & CLTAPE_SAMPLER_ADDRESSING &&
                   !(bits & CLTAPE_SAMPLER_FILTERS && cltape_image_reads_integers(read));
    return is_safe || (!sampler && mentions(read, "ocl_sampler"))
               ? NULL
               : cltape_checked_ulong(checked, (uint64_t)bits);
}

/* Oclgrind goes by a built-in's plain name, so any suffix can tell the types of images apart. */
static LLVMValueRef ask_size(const struct cltape_checked_module *checked, LLVMValueRef call,
                             unsigned axis)
{
    static const char *const queries[] = {"get_image_width", "get_image_height", "get_image_depth"};
    g_autofree char *name = g_strdup_printf("_Z%zu%s%s", strlen(queries[axis]), queries[axis],
                                            cltape_ir_name(cltape_ir_callee(call)));
    return cltape_ir_call(checked->builder, name,
                          LLVMInt32TypeInContext(LLVMGetModuleContext(checked->module)),
                          (LLVMValueRef[]){LLVMGetOperand(call, 0), NULL});
}

/* Sets `at` and `size` as a float4 and an int4. The layer of an array is left out, since a read
 * clamps it, and Oclgrind notices a write beyond the last. */
static void locate(const struct cltape_checked_module *checked, LLVMValueRef call, LLVMValueRef *at,
                   LLVMValueRef *size)
{
    LLVMBuilderRef builder = checked->builder;
    LLVMContextRef context = LLVMGetModuleContext(checked->module);
    LLVMTypeRef real = LLVMFloatTypeInContext(context);
    LLVMValueRef one = LLVMConstInt(LLVMInt32TypeInContext(context), 1, false);
    LLVMValueRef coordinates = LLVMGetOperand(call, mentions(call, "ocl_sampler") ? 2 : 1);
    unsigned axes = mentions(call, "ocl_image3d") ? 3 : mentions(call, "ocl_image2d") ? 2 : 1;
    LLVMValueRef middle = LLVMConstReal(real, 0.5); /* of the axes that the image lacks */
    *at = LLVMConstVector((LLVMValueRef[]){middle, middle, middle, middle}, 4);
    *size = LLVMConstVector((LLVMValueRef[]){one, one, one, one}, 4);
    for (unsigned axis = 0; axis < axes; axis++) {
        LLVMValueRef lane = cltape_checked_ulong(checked, axis);
        LLVMValueRef coordinate = cltape_ir_is_vector(LLVMTypeOf(coordinates))
                                      ? LLVMBuildExtractElement(builder, coordinates, lane, "")
                                      : coordinates;
        if (LLVMTypeOf(coordinate) != real)
            coordinate = LLVMBuildSIToFP(builder, coordinate, real, "");
        *at = LLVMBuildInsertElement(builder, *at, coordinate, lane, "");
        *size = LLVMBuildInsertElement(builder, *size, ask_size(checked, call, axis), lane, "");
    }
}

static void test_call(const struct cltape_checked_module *checked, LLVMValueRef call, bool reads)
{
    LLVMPositionBuilderBefore(checked->builder, call);
    int parameter = cltape_kernel_parameter_index(LLVMGetOperand(call, 0));
    if (parameter >= 0)
        CLTAPE_CALL_HELPER(checked, "cltape_note_image",
                           cltape_checked_ulong(checked, (uint64_t)parameter));
    LLVMValueRef sampler = reads ? sampler_bits(checked, call) : NULL, at, size;
    if (reads && !sampler)
        return;
    locate(checked, call, &at, &size);
    if (reads)
        CLTAPE_CALL_HELPER(checked, "cltape_test_read", at, size, sampler,
                           cltape_checked_ulong(checked, cltape_image_reads_integers(call)));
    else
        CLTAPE_CALL_HELPER(checked, "cltape_test_write", at, size);
}

void cltape_images_test(const struct cltape_checked_module *checked)
{
    g_autoptr(GPtrArray) instructions = cltape_ir_module_instructions(checked->module);
    for (guint i = 0; i < instructions->len; i++) {
        enum cltape_ir_role role = cltape_checked_role(instructions->pdata[i]);
        if (role == CLTAPE_IR_READ_IMAGE || role == CLTAPE_IR_WRITE_IMAGE)
            test_call(checked, instructions->pdata[i], role == CLTAPE_IR_READ_IMAGE);
    }
}
