/* Compiles the files in kernels/, and compares the facts about each kernel with the line before it,
 * which begins with "//:". That line has the facts about each parameter that is used. */
#include "inspector/ir/kernels.h"

#include <criterion/criterion.h>
#include <llvm-c/IRReader.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>

/* Returns the module whose bitcode a shell command writes to its standard output. */
static LLVMModuleRef module_from(const char *command)
{
    FILE *output = popen(command, "r");
    g_autoptr(GByteArray) bitcode = g_byte_array_new();
    guint8 chunk[4096];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, output));)
        g_byte_array_append(bitcode, chunk, (guint)size);
    cr_assert_eq(pclose(output), 0, "%s", command);

    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRangeCopy((char *)bitcode->data, bitcode->len, "");
    LLVMModuleRef module;
    char *why;
    cr_assert_not(LLVMParseIRInContext(LLVMGetGlobalContext(), buffer, &module, &why), "%s", why);
    return module;
}

static char *clang_command(const char *path, const char *options)
{
    g_autofree char *quoted = g_shell_quote(path);
    return g_strdup_printf("clang-%d -x cl -cl-std=CL2.0 -target spir64 -emit-llvm -c -o - %s %s",
                           LLVM_VERSION_MAJOR, options, quoted);
}

static void describe_shape(GString *text, const char *shape)
{
    for (size_t count; shape && *shape; shape += count) {
        count = strspn(shape, (char[]){*shape, '\0'});
        g_string_append_c(text, ' ');
        if (count > 1)
            g_string_append_printf(text, "%zu*", count);
        g_string_append(text, cltape_elements[(size_t)*shape].name);
    }
}

static void describe_set(GString *text, const char *title, uint64_t parameters)
{
    g_string_append(text, parameters ? title : "");
    for (int i = 0; i <= CLTAPE_LAST_PARAMETER_BIT; i++)
        if (parameters >> i & 1)
            g_string_append_printf(text, " %d", i);
}

static void describe_parameter(GString *text, const char *name,
                               const struct cltape_parameter_facts *facts)
{
    static const char *const freedoms[] = {"rounding", "precision", "order", "group_size",
                                           "sub_group_size"};
    if (!facts->is_read && !facts->is_written)
        return;
    g_string_append_printf(text, "%s%s%s%s", text->len ? "; " : "", name,
                           facts->is_read ? " read" : "", facts->is_written ? " written" : "");
    describe_shape(text, facts->shape);
    g_string_append(text, facts->copied ? " copy" : "");
    if (facts->copied != facts->sources)
        describe_set(text, " of", facts->copied);
    describe_set(text, " from", facts->sources);
    for (size_t i = 0; i < G_N_ELEMENTS(freedoms); i++)
        if (facts->freedoms >> i & 1)
            g_string_append_printf(text, " %s", freedoms[i]);
    if (facts->freedoms & CLTAPE_FREE_ADDRESS)
        g_string_append(text, " address");
}

static GString *describe_kernel(const struct cltape_kernel_facts *kernel)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < kernel->parameters->len; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        describe_parameter(text, name,
                           &g_array_index(kernel->parameters, struct cltape_parameter_facts, i));
    }
    describe_parameter(text, "indirect", &kernel->indirect);
    return text;
}

/* SPIR-V does not keep the signs of parameters' types. */
static void drop_signs(GString *text)
{
    for (enum cltape_element type = CLTAPE_CHAR; type < CLTAPE_ULONG; type += 2)
        g_string_replace(text, cltape_elements[type + 1].name, cltape_elements[type].name, 0);
}

/* The facts pass through their JSON, as they do on their way from the inspector. */
static struct cltape_program_facts *inspect(const char *command)
{
    LLVMModuleRef module = module_from(command);
    struct cltape_program_facts *facts =
        cltape_ir_inspect(module, strstr(command, "-cl-fast-relaxed-math"));
    LLVMDisposeModule(module);
    g_autofree char *json = cltape_facts_format(facts);
    cltape_facts_destroy(facts);
    struct cltape_error error;
    facts = cltape_facts_parse(json, strlen(json), &error);
    cr_assert_not_null(facts, "%s", error.message);
    return facts;
}

static void check_file(const char *name, const char *options, bool is_spirv)
{
    g_autofree char *path = g_strdup_printf("%s/%s.cl", KERNELS_DIR, name), *source = NULL;
    g_autofree char *compile = clang_command(path, options);
    g_autofree char *translate = g_strdup_printf(
        "file=$(mktemp) && trap 'rm \"$file\"' EXIT && tool=llvm-spirv-%d && "
        "%s | $tool --spirv-ext=+SPV_INTEL_subgroups -o \"$file\" && $tool -r -o - \"$file\"",
        LLVM_VERSION_MAJOR, compile);
    struct cltape_program_facts *facts = inspect(is_spirv ? translate : compile);

    cr_assert(g_file_get_contents(path, &source, NULL, NULL));
    g_auto(GStrv) cases = g_strsplit(source, "\n//: ", -1);
    cr_assert_eq(g_strv_length(cases + 1), facts->kernels->len);
    for (char **text = cases + 1; *text; text++) {
        const char *start = strstr(*text, " void ") + strlen(" void ");
        g_autofree char *kernel = g_strndup(start, strcspn(start, "("));
        g_autoptr(GString) expected = g_string_new_len(*text, (gssize)strcspn(*text, "\n"));
        g_autoptr(GString) found = describe_kernel(cltape_facts_find(facts, kernel));
        if (is_spirv) {
            drop_signs(expected);
            drop_signs(found);
        }
        cr_expect(g_string_equal(found, expected), "%s:\n  found    %s\n  expected %s", kernel,
                  found->str, expected->str);
    }
    cltape_facts_destroy(facts);
}

static void check_files(const char *options, bool is_spirv)
{
    check_file("accesses", options, is_spirv);
    check_file("shapes", options, is_spirv);
    check_file("freedoms", options, is_spirv);
}

Test(ir, finds_the_facts_in_clangs_output)
{
    check_files("-O1 -Xclang -disable-llvm-passes", false);
}

Test(ir, finds_the_same_facts_in_spirv)
{
    check_files("-O0", true);
}

Test(ir, heeds_relaxed_math)
{
    check_file("relaxed", "-O0 -cl-fast-relaxed-math", false);
}

static GHashTable *hash_kernels(const char *options)
{
    g_autofree char *command = clang_command(KERNELS_DIR "/hashes.cl", options);
    LLVMModuleRef module = module_from(command);
    GHashTable *hashes = cltape_ir_hash_kernels(module);
    LLVMDisposeModule(module);
    return hashes;
}

Test(ir, hashes_only_the_code_of_each_kernel)
{
    g_autoptr(GHashTable) before = hash_kernels("-O0 -DCHANGED=0");
    g_autoptr(GHashTable) after = hash_kernels("-O0 -DCHANGED=1");
    cr_assert_eq(g_hash_table_size(before), 7);
    GHashTableIter kernels;
    g_hash_table_iter_init(&kernels, before);
    for (void *name, *hash; g_hash_table_iter_next(&kernels, &name, &hash);)
        cr_expect_eq(g_str_equal(hash, g_hash_table_lookup(after, name)),
                     g_str_has_prefix(name, "same"), "%s", (char *)name);
}
