#include "inspector/compile/spirv.h"

#include "model/programs/program_table.h"

#include <llvm-c/BitWriter.h>
#include <llvm/Config/llvm-config.h>

/* These numbers are from the SPIR-V specification. */
enum {
    HEADER_WORDS = 5,
    OP_EXTENSION = 10,
    OP_SPEC_CONSTANT_TRUE = 48,
    OP_SPEC_CONSTANT_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_DECORATE = 71,
    DECORATION_SPEC_ID = 1,
};

static uint32_t opcode_of(const uint32_t *instruction)
{
    return *instruction & UINT16_MAX;
}

static size_t length_of(const uint32_t *instruction)
{
    return *instruction >> 16;
}

/* Returns 0 at the end of the module, and for an instruction that reaches beyond it. */
static size_t length_at(const uint32_t *words, size_t count, size_t at)
{
    return at < count && length_of(words + at) <= count - at ? length_of(words + at) : 0;
}

/* The operands are a type, a result and, for a number, its value. */
static void set_constant(uint32_t *instruction, const struct cltape_value *value)
{
    size_t room = (length_of(instruction) - 3) * sizeof *instruction;
    if (opcode_of(instruction) == OP_SPEC_CONSTANT) {
        memset(instruction + 3, 0, room);
        memcpy(instruction + 3, value->bytes, MIN(room, value->count));
    } else {
        *instruction -= opcode_of(instruction);
        *instruction += value->bytes[0] ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE;
    }
}

/* llvm-spirv has an option for this, but must be told each constant's type. Decorations come before
 * all constants. */
static void specialise(uint32_t *words, size_t count, const struct cltape_value *constants)
{
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL); /* by result */
    for (size_t at = HEADER_WORDS, length; (length = length_at(words, count, at)); at += length) {
        uint32_t *instruction = words + at, opcode = opcode_of(instruction);
        if (opcode == OP_DECORATE && length == 4 && instruction[2] == DECORATION_SPEC_ID)
            g_hash_table_insert(values, GUINT_TO_POINTER(instruction[1]),
                                (void *)cltape_value_lookup(constants, instruction[3]));
        if (opcode < OP_SPEC_CONSTANT_TRUE || opcode > OP_SPEC_CONSTANT || length < 3)
            continue;
        const struct cltape_value *value =
            g_hash_table_lookup(values, GUINT_TO_POINTER(instruction[2]));
        if (value && value->type == CLTAPE_VALUE_BYTES && value->count)
            set_constant(instruction, value);
    }
}

LLVMModuleRef cltape_spirv_translate(const struct cltape_tools *tools,
                                     const struct cltape_value *unit,
                                     enum cltape_builtin_names names, struct cltape_error *error)
{
    const struct cltape_value *il = CLTAPE_PART(unit, UNIT_IL);
    g_autofree uint32_t *words = g_memdup2(il->bytes, il->count);
    specialise(words, il->count / sizeof *words, CLTAPE_PART(unit, UNIT_CONSTANTS));
    if (!cltape_scratch_write("unit.spv", words, il->count, error))
        return NULL;

    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    cltape_words_add(command, tools->llvm_spirv, "-r", "--spirv-target-env",
                     names == CLTAPE_SPIRV_NAMES ? "SPV-IR" : "CL2.0", "unit.spv", "-o", "unit.bc",
                     NULL);
    struct cltape_error cause;
    g_autofree char *printed = cltape_tool_run(command, NULL, &cause);
    LLVMModuleRef module = printed ? cltape_module_read(tools, "unit.bc", &cause) : NULL;
    if (!module)
        cltape_error_set(error,
                         "llvm-spirv %d cannot translate it (%.300s); record the program with "
                         "OpenCL C source, or build cltape with a newer LLVM",
                         LLVM_VERSION_MAJOR, cause.message);
    return module;
}

/* llvm-spirv uses any extension that it is allowed, also where it could do without. */
static char *allow_extensions(const struct cltape_value *il)
{
    g_autofree uint32_t *words = g_memdup2(il->bytes, il->count);
    size_t count = il->count / sizeof *words;
    GString *option = g_string_new("--spirv-ext=-all");
    for (size_t at = HEADER_WORDS, length; (length = length_at(words, count, at)); at += length)
        if (opcode_of(words + at) == OP_EXTENSION)
            g_string_append_printf(option, ",+%.*s", (int)((length - 1) * sizeof *words),
                                   (const char *)(words + at + 1));
    return g_string_free(option, false);
}

/* llvm-spirv writes some decorations twice, which a driver that validates its input refuses. */
static GBytes *without_repeated_decorations(const uint32_t *words, size_t count)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    GByteArray *kept = g_byte_array_new();
    g_byte_array_append(kept, (const guint8 *)words,
                        (guint)(MIN(count, HEADER_WORDS) * sizeof *words));
    for (size_t at = HEADER_WORDS, length; (length = length_at(words, count, at)); at += length) {
        guint size = (guint)(length * sizeof *words);
        if (opcode_of(words + at) != OP_DECORATE ||
            g_hash_table_add(seen, g_bytes_new_static(words + at, size)))
            g_byte_array_append(kept, (const guint8 *)(words + at), size);
    }
    return g_byte_array_free_to_bytes(kept);
}

GBytes *cltape_spirv_write(const struct cltape_tools *tools, LLVMModuleRef module,
                           const struct cltape_value *unit, struct cltape_error *error)
{
    if (LLVMWriteBitcodeToFile(module, "written.bc") != 0) {
        cltape_scratch_fail("written.bc", error);
        return NULL;
    }
    const struct cltape_value *il = CLTAPE_PART(unit, UNIT_IL);
    cl_version version = cltape_spirv_version(il);
    g_autofree char *extensions = allow_extensions(il);
    g_autofree char *newest = g_strdup_printf("--spirv-max-version=%u.%u",
                                              CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version));
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    cltape_words_add(command, tools->llvm_spirv, newest, extensions, "written.bc", "-o",
                     "written.spv", NULL);
    struct cltape_error cause = {"it wrote no file"};
    g_autofree char *printed = cltape_tool_run(command, NULL, &cause);
    g_autofree uint32_t *words = NULL;
    size_t size;
    if (printed && g_file_get_contents("written.spv", (char **)&words, &size, NULL))
        return without_repeated_decorations(words, size / sizeof *words);
    cltape_error_set(error,
                     "llvm-spirv %d cannot translate it back (%.300s); record the program with "
                     "OpenCL C source, or build cltape with a newer LLVM",
                     LLVM_VERSION_MAJOR, cause.message);
    return NULL;
}
