#include "inspector/spirv/images.h"

#include "model/programs/facts.h"

/* This is an image's type in a mangled name. The groups are its Dim, which is one less than its
 * dimensions, and Arrayed. */
#define IMAGE_TYPE "P(?:U3AS1)?\\d+__spirv_Image__[a-z]+_(\\d)_\\d_([01])(?:_\\d){4}"

enum {
    FIRST_CHANNEL_TYPE = 0x10D0, /* CLK_SNORM_INT8, which SPIR-V numbers 0 */
};

struct image_operand {
    LLVMValueRef value;
    char *mangled_type;
    unsigned dimensions;
    bool is_array;
};

static bool is_sampler(LLVMValueRef value)
{
    char *type = LLVMPrintTypeToString(LLVMTypeOf(value));
    bool is = strstr(type, "spirv.Sampler");
    LLVMDisposeMessage(type);
    return is;
}

/* Returns a sampler's cltape_sampler_modes, or NULL if it is not known to filter linearly. */
static LLVMValueRef modes_of(const struct cltape_module_editor *editor, LLVMValueRef sampler)
{
    int64_t constant;
    if (cltape_ir_callee(sampler) && !cltape_ir_defined_callee(sampler) &&
        cltape_ir_constant(LLVMGetOperand(sampler, 0), &constant)) {
        unsigned modes = cltape_sampler_modes_of((unsigned)constant);
        return modes ? cltape_editor_uint(editor, modes) : NULL;
    }
    if (!LLVMIsAArgument(sampler))
        return NULL;
    unsigned index = 0;
    for (LLVMValueRef earlier = sampler; (earlier = LLVMGetPreviousParam(earlier));)
        index += is_sampler(earlier);
    if (!cltape_sampler_shift(index))
        return NULL;
    LLVMValueRef shifted =
        LLVMBuildLShr(editor->builder, editor->variation,
                      cltape_editor_uint(editor, cltape_sampler_shift(index)), "");
    return LLVMBuildAnd(editor->builder, shifted,
                        cltape_editor_uint(editor, (1U << CLTAPE_SAMPLER_BITS) - 1), "");
}

LLVMValueRef cltape_images_pass_on(const struct cltape_module_editor *editor, LLVMValueRef call)
{
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef variation = editor->variation;
    for (unsigned i = 0, index = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        unsigned shift = is_sampler(argument) ? cltape_sampler_shift(index++) : 0;
        LLVMValueRef modes = shift ? modes_of(editor, argument) : NULL;
        if (shift == CLTAPE_VARIATION_SAMPLER_SHIFT)
            variation =
                LLVMBuildAnd(builder, variation, cltape_editor_uint(editor, (1U << shift) - 1), "");
        if (modes)
            variation = LLVMBuildOr(
                builder, variation,
                LLVMBuildShl(builder, modes, cltape_editor_uint(editor, shift), ""), "");
    }
    return variation;
}

/* Describes the first argument of a built-in. Free `mangled_type`, which is NULL for no image. */
static struct image_operand image_of(LLVMValueRef call)
{
    g_autoptr(GRegex) regex = g_regex_new(IMAGE_TYPE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    LLVMValueRef callee = cltape_ir_callee(call);
    if (!callee || !g_regex_match(regex, cltape_ir_name(callee), 0, &match))
        return (struct image_operand){0};
    g_autofree char *dim = g_match_info_fetch(match, 1), *arrayed = g_match_info_fetch(match, 2);
    return (struct image_operand){LLVMGetOperand(call, 0), g_match_info_fetch(match, 0),
                                  (unsigned)g_ascii_digit_value(*dim) + 1, *arrayed == '1'};
}

/* `level` is NULL for a query that takes none. */
static LLVMValueRef query(const struct cltape_module_editor *editor, const char *instruction,
                          LLVMTypeRef result, const struct image_operand *image, LLVMValueRef level)
{
    g_autofree char *symbol = g_strdup_printf("_Z%zu%s%s%s", strlen(instruction), instruction,
                                              image->mangled_type, level ? "i" : "");
    return cltape_ir_call(editor->builder, symbol, result,
                          (LLVMValueRef[]){image->value, level, NULL});
}

static LLVMValueRef channel_type_of(const struct cltape_module_editor *editor,
                                    const struct image_operand *image)
{
    LLVMValueRef first = cltape_editor_uint(editor, FIRST_CHANNEL_TYPE);
    return LLVMBuildAdd(editor->builder, first,
                        query(editor, "__spirv_ImageQueryFormat", LLVMTypeOf(first), image, NULL),
                        "");
}

/* Returns an image's size in the type of its coordinates, with 0 for those that are not filtered.
 */
static LLVMValueRef size_of(const struct cltape_module_editor *editor,
                            const struct image_operand *image, LLVMTypeRef coordinates)
{
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef zero = cltape_editor_uint(editor, 0);
    unsigned count = image->dimensions + image->is_array;
    g_autofree char *instruction =
        g_strdup_printf("__spirv_ImageQuerySizeLod_Rint%.0u", count > 1 ? count : 0);
    LLVMValueRef integers =
        query(editor, instruction,
              count > 1 ? LLVMVectorType(LLVMTypeOf(zero), count) : LLVMTypeOf(zero), image, zero);
    if (!cltape_ir_is_vector(coordinates))
        return LLVMBuildSIToFP(builder, integers, coordinates, "");
    LLVMValueRef size = LLVMConstNull(coordinates);
    for (unsigned i = 0; i < image->dimensions; i++) {
        LLVMValueRef lane = cltape_editor_uint(editor, i);
        LLVMValueRef integer =
            count > 1 ? LLVMBuildExtractElement(builder, integers, lane, "") : integers;
        size = LLVMBuildInsertElement(
            builder, size, LLVMBuildSIToFP(builder, integer, cltape_ir_lane_type(coordinates), ""),
            lane, "");
    }
    return size;
}

/* `sampler` may be NULL. */
static void vary_read(struct cltape_module_editor *editor, LLVMValueRef call,
                      const struct image_operand *image, LLVMValueRef sampler)
{
    LLVMTypeRef coordinates = LLVMTypeOf(LLVMGetOperand(call, 1));
    LLVMValueRef modes =
        sampler && cltape_ir_is_real(coordinates) ? modes_of(editor, sampler) : NULL;
    if (modes)
        cltape_editor_vary_operand(editor, call, 1, "coordinate",
                                   size_of(editor, image, coordinates), modes);
    cltape_editor_vary_result(editor, call, "read", channel_type_of(editor, image),
                              modes ? modes : cltape_editor_uint(editor, 0));
}

void cltape_images_vary(struct cltape_module_editor *editor, LLVMValueRef call,
                        const char *instruction)
{
    bool is_write = g_str_has_prefix(instruction, "ImageWrite");
    LLVMTypeRef lane = cltape_ir_lane_type(LLVMTypeOf(is_write ? LLVMGetOperand(call, 2) : call));
    if (is_write ? LLVMGetTypeKind(lane) != LLVMFloatTypeKind : !cltape_ir_is_real(lane))
        return;

    /* A sampled image comes straight from the instruction that joins an image and a sampler. */
    bool is_sampled = g_str_has_prefix(instruction, "ImageSample");
    LLVMValueRef user = is_sampled ? LLVMGetOperand(call, 0) : call;
    struct image_operand image = image_of(user);
    if (!image.mangled_type)
        editor->unknown_call = cltape_ir_name(cltape_ir_callee(call));
    else if (is_write)
        cltape_editor_vary_operand(editor, call, 2, "write", channel_type_of(editor, &image), NULL);
    else
        vary_read(editor, call, &image, is_sampled ? LLVMGetOperand(user, 1) : NULL);
    g_free(image.mangled_type);
}
