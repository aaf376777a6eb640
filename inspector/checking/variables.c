/* Gives each variable a first value, which the worker chooses. The value of one that is always set
 * before it is read becomes dead code, so the fills that remain show which are worth marking. */
#include "inspector/checking/steps.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define FILL "cltape_fill"

static enum cltape_variable_elements elements_of(LLVMTypeRef type)
{
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = LLVMGetElementType(type);
    if (cltape_ir_is_vector(type))
        return CLTAPE_OF_VECTORS;
    return cltape_ir_is_number(type) ? CLTAPE_OF_SCALARS : CLTAPE_OF_STRUCTURES;
}

static struct cltape_value describe(const struct cltape_checked_module *checked, uint64_t number,
                                    const char *name, bool is_local,
                                    enum cltape_variable_elements elements)
{
    struct cltape_value fields[CLTAPE_VARIABLE_FIELD_COUNT] = {
        [CLTAPE_VARIABLE_NUMBER] = cltape_number(number),
        [CLTAPE_VARIABLE_NAME] = cltape_text(name),
        [CLTAPE_VARIABLE_IS_LOCAL] = cltape_number(is_local),
        [CLTAPE_VARIABLE_ELEMENTS] = cltape_number(elements),
    };
    return cltape_checked_keep(checked, cltape_list_of(fields, G_N_ELEMENTS(fields)));
}

/* Returns the new variable's number. */
static LLVMValueRef declare(const struct cltape_checked_module *checked, const char *name,
                            bool is_local, LLVMTypeRef type)
{
    uint64_t number = CLTAPE_MOST_ARGUMENTS + checked->variables->len;
    struct cltape_value variable = describe(checked, number, name, is_local, elements_of(type));
    g_array_append_val(checked->variables, variable);
    return cltape_checked_ulong(checked, number);
}

static LLVMValueRef size_of(const struct cltape_checked_module *checked, LLVMTypeRef type)
{
    return cltape_checked_ulong(
        checked, (uint64_t)cltape_ir_array_stride(LLVMGetModuleDataLayout(checked->module), type));
}

/* Returns a word of the variable's first bytes, from a call that is dropped if nothing uses it. */
static LLVMValueRef call_fill(const struct cltape_checked_module *checked, LLVMValueRef number)
{
    static const char *const attributes[] = {"readnone", "memory", "nounwind", "willreturn"};
    LLVMValueRef call =
        cltape_ir_call(checked->builder, FILL, LLVMTypeOf(number), (LLVMValueRef[]){number, NULL});
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        unsigned kind = LLVMGetEnumAttributeKindForName(attributes[i], strlen(attributes[i]));
        /* Since LLVM 16, `memory` with the value 0 takes the place of `readnone`. */
        bool is_replaced = !i && LLVMGetEnumAttributeKindForName("memory", strlen("memory"));
        if (kind && !is_replaced)
            LLVMAddCallSiteAttribute(
                call, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                LLVMCreateEnumAttribute(LLVMGetModuleContext(checked->module), kind, 0));
    }
    return call;
}

/* A number is stored as its own type, or it could not become a value. */
static void fill_private(const struct cltape_checked_module *checked, LLVMValueRef variable)
{
    LLVMBuilderRef builder = checked->builder;
    LLVMTypeRef type = LLVMGetAllocatedType(variable), lane_type = cltape_ir_lane_type(type);
    LLVMContextRef context = LLVMGetTypeContext(type);
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(variable));
    LLVMValueRef word = call_fill(checked, declare(checked, cltape_ir_name(variable), false, type));
    if (!cltape_ir_is_number(type)) {
        LLVMBuildMemSet(builder, variable,
                        LLVMBuildTrunc(builder, word, LLVMInt8TypeInContext(context), ""),
                        size_of(checked, type), 1);
        return;
    }
    unsigned bits =
        (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(checked->module), lane_type);
    LLVMValueRef lane = LLVMBuildBitCast(
        builder, LLVMBuildIntCast2(builder, word, LLVMIntTypeInContext(context, bits), false, ""),
        lane_type, "");
    LLVMValueRef value = cltape_ir_is_vector(type) ? LLVMConstNull(type) : lane;
    for (unsigned i = 0; cltape_ir_is_vector(type) && i < cltape_ir_lanes(type); i++)
        value = LLVMBuildInsertElement(builder, value, lane, cltape_checked_ulong(checked, i), "");
    LLVMBuildStore(builder, value, variable);
}

/* Pointers, images and samplers are left out, since Oclgrind would follow the mark. */
void cltape_variables_fill_private(const struct cltape_checked_module *checked)
{
    g_autoptr(GPtrArray) instructions = cltape_ir_module_instructions(checked->module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef variable = LLVMIsAAllocaInst(instructions->pdata[i]);
        LLVMTypeRef type = variable ? LLVMGetAllocatedType(variable) : NULL;
        if (type && (cltape_ir_is_number(type) || LLVMGetTypeKind(type) == LLVMArrayTypeKind ||
                     LLVMGetTypeKind(type) == LLVMStructTypeKind))
            fill_private(checked, variable);
    }
}

static bool is_local(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
           LLVMGetPointerAddressSpace(type) == CLTAPE_IR_LOCAL;
}

static bool is_used_by(LLVMValueRef value, const struct cltape_ir_analysis *kernel)
{
    if (LLVMIsAInstruction(value))
        return g_ptr_array_find(kernel->functions,
                                LLVMGetBasicBlockParent(LLVMGetInstructionParent(value)), NULL);
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (!LLVMIsAGlobalValue(LLVMGetUser(use)) && is_used_by(LLVMGetUser(use), kernel))
            return true;
    return false;
}

static LLVMValueRef as_local_bytes(const struct cltape_checked_module *checked,
                                   LLVMValueRef pointer)
{
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(checked->module));
    return LLVMBuildPointerCast(checked->builder, pointer, LLVMPointerType(byte, CLTAPE_IR_LOCAL),
                                "");
}

/* Oclgrind gives a kernel only the local variables whose names begin with its own. */
static struct cltape_value fill_local_variable(const struct cltape_checked_module *checked,
                                               LLVMValueRef kernel, LLVMValueRef variable)
{
    const char *dot = strrchr(cltape_ir_name(variable), '.');
    g_autofree char *name = g_strdup(dot ? dot + 1 : cltape_ir_name(variable));
    g_autofree char *whole = g_strconcat(cltape_ir_name(kernel), ".", name, NULL);
    if (!dot)
        LLVMSetValueName2(variable, whole, strlen(whole));
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    CLTAPE_CALL_HELPER(checked, "cltape_fill_local", declare(checked, name, true, type),
                       as_local_bytes(checked, variable), size_of(checked, type));
    return g_array_index(checked->variables, struct cltape_value, checked->variables->len - 1);
}

static struct cltape_value fill_local_parameter(const struct cltape_checked_module *checked,
                                                const struct cltape_ir_analysis *kernel,
                                                unsigned index)
{
    LLVMValueRef parameter = LLVMGetParam(kernel->kernel, index);
    CLTAPE_CALL_HELPER(checked, "cltape_fill_local_argument", cltape_checked_ulong(checked, index),
                       as_local_bytes(checked, parameter));
    bool has_scalars =
        g_regex_match_simple("^(u?(char|short|int|long)|half|float|double)\\*$",
                             cltape_ir_parameter_type(kernel, index), G_REGEX_RAW, 0);
    return describe(checked, index, cltape_ir_name(parameter), true,
                    has_scalars ? CLTAPE_OF_SCALARS : CLTAPE_OF_STRUCTURES);
}

static void list_private(const struct cltape_checked_module *checked,
                         const struct cltape_ir_analysis *kernel, GArray *list)
{
    LLVMValueRef fill = LLVMGetNamedFunction(checked->module, FILL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; fill && i < kernel->instructions->len; i++) {
        LLVMValueRef call = kernel->instructions->pdata[i];
        int64_t number;
        if (cltape_ir_callee(call) == fill &&
            cltape_ir_constant(LLVMGetOperand(call, 0), &number) &&
            (uint64_t)number - CLTAPE_MOST_ARGUMENTS < checked->variables->len &&
            g_hash_table_add(listed, LLVMGetOperand(call, 0)))
            g_array_append_val(list, g_array_index(checked->variables, struct cltape_value,
                                                   number - CLTAPE_MOST_ARGUMENTS));
    }
}

/* The first instruction may have no line, which LLVM demands of the calls that come there. */
static void go_to_start(const struct cltape_checked_module *checked, LLVMValueRef kernel)
{
    LLVMMetadataRef scope = LLVMGetSubprogram(kernel);
    LLVMPositionBuilderBefore(checked->builder, cltape_ir_first(kernel));
    if (scope)
        LLVMSetCurrentDebugLocation2(
            checked->builder,
            LLVMDIBuilderCreateDebugLocation(LLVMGetModuleContext(checked->module),
                                             LLVMDISubprogramGetLine(scope), 0, scope, NULL));
}

struct cltape_value cltape_variables_fill_local(const struct cltape_checked_module *checked,
                                                const struct cltape_ir_analysis *kernel)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct cltape_value));
    list_private(checked, kernel, list);
    go_to_start(checked, kernel->kernel);
    for (unsigned i = 0; i < MIN(LLVMCountParams(kernel->kernel), CLTAPE_MOST_ARGUMENTS); i++)
        if (is_local(LLVMGetParam(kernel->kernel, i)))
            g_array_append_vals(
                list, (struct cltape_value[]){fill_local_parameter(checked, kernel, i)}, 1);
    for (LLVMValueRef variable = LLVMGetFirstGlobal(checked->module); variable;
         variable = LLVMGetNextGlobal(variable))
        if (is_local(variable) && is_used_by(variable, kernel))
            g_array_append_vals(
                list,
                (struct cltape_value[]){fill_local_variable(checked, kernel->kernel, variable)}, 1);
    return cltape_checked_keep(checked, cltape_list_of((void *)list->data, list->len));
}
