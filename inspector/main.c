/* cltape-inspect finds the facts about one program. model/programs/inspector_request.h says how
 * cltape runs it. */
#include "inspector/checking/checked_code.h"
#include "inspector/flat_source.h"
#include "inspector/ir/kernels.h"
#include "inspector/macros.h"
#include "inspector/spirv/varied_module.h"
#include "inspector/variation/variation.h"

#include <stdio.h>
#include <stdlib.h>

/* Without a handler, LLVM would exit at an error that its caller can deal with. */
static void ignore_diagnostic(G_GNUC_UNUSED LLVMDiagnosticInfoRef diagnostic,
                              G_GNUC_UNUSED void *context)
{
}

static struct cltape_program_facts *find_facts(const struct cltape_linked_program *program,
                                               const struct cltape_value *request,
                                               struct cltape_error *error)
{
    const struct cltape_value *macros = CLTAPE_PART(request, INSPECT_MACROS);
    g_autofree char *prelude = cltape_macros_prelude(macros);
    g_autoptr(LLVMOpaqueModule) module = cltape_linked_program_compile(program, prelude, error);
    if (!module)
        return NULL;
    g_autoptr(GHashTable) hashes =
        cltape_value_length(macros) ? cltape_ir_hash_kernels(module) : NULL;
    struct cltape_program_facts *facts =
        cltape_ir_inspect(module, CLTAPE_PART(request, INSPECT_RELAXED_MATH)->number);
    cltape_macros_probe(program, macros, hashes, facts);
    return facts;
}

static void vary_source(struct cltape_source *source, const struct cltape_value *request,
                        const char *const *kernels, struct cltape_program_facts *facts)
{
    g_autoptr(GPtrArray) arguments = cltape_source_parser_arguments(source);
    struct cltape_variation_input input = {
        .arguments = (const char *const *)arguments->pdata,
        .kernels = kernels,
        .is_part = CLTAPE_PART(request, INSPECT_KIND)->number == CLTAPE_CODE_COMPILED,
    };

    g_autofree char *macros = cltape_macros_prelude(CLTAPE_PART(request, INSPECT_MACROS));
    g_autofree char *own = cltape_variation_prelude(input.arguments);
    g_autofree char *prelude = g_strconcat(macros, own, NULL);
    struct cltape_error error;
    g_autofree char *text = cltape_source_preprocess(source, prelude, &error);
    input.text = text;
    if (text)
        cltape_variation_write(&input, facts);
    else
        facts->why_not_varied = g_strconcat("clang cannot preprocess it: ", error.message, NULL);
}

static void vary(const struct cltape_linked_program *program, const struct cltape_value *request,
                 struct cltape_program_facts *facts)
{
    const struct cltape_value *names = CLTAPE_PART(request, INSPECT_KERNELS);
    g_autofree const char **kernels = g_new0(const char *, cltape_value_length(names) + 1);
    for (size_t i = 0; i < cltape_value_length(names); i++)
        kernels[i] = cltape_value_text(&names->items[i]);
    struct cltape_source *source = program->sources->pdata[0];
    if (source)
        vary_source(source, request, kernels, facts);
    else
        cltape_varied_module_write(program->tools, request, kernels, facts);
}

static void print(const struct cltape_program_facts *facts)
{
    g_autofree char *json = cltape_facts_format(facts);
    fwrite(json, 1, strlen(json) + 1, stdout);
    fflush(stdout);
}

static bool inspect(const struct cltape_tools *tools, const struct cltape_value *request,
                    struct cltape_error *error)
{
    g_autoptr(cltape_linked_program) program = cltape_linked_program_create(tools, request, error);
    struct cltape_program_facts *facts = program ? find_facts(program, request, error) : NULL;
    if (!facts)
        return false;
    if (CLTAPE_PART(request, INSPECT_KIND)->number != CLTAPE_CODE_LINKED) {
        print(facts);
        vary(program, request, facts);
    }
    print(facts);
    cltape_facts_destroy(facts);
    return true;
}

static bool make_product(const struct cltape_tools *tools, const struct cltape_value *request,
                         struct cltape_error *error)
{
    g_autofree char *prelude = cltape_macros_prelude(CLTAPE_PART(request, INSPECT_MACROS));
    GBytes *product = CLTAPE_PART(request, INSPECT_PRODUCT)->number == CLTAPE_PRODUCT_FLAT_SOURCE
                          ? cltape_flat_source_make(tools, request, prelude, error)
                          : cltape_checked_code_make(tools, request, prelude, error);
    if (!product)
        return false;
    struct cltape_program_facts *facts = cltape_facts_create();
    facts->product = product;
    print(facts);
    cltape_facts_destroy(facts);
    return true;
}

static bool read_request(const char *path, struct cltape_arena *arena, struct cltape_value *request)
{
    g_autofree uint8_t *bytes = NULL;
    size_t size;
    return g_file_get_contents(path, (char **)&bytes, &size, NULL) &&
           cltape_value_decode(&(struct cltape_cursor){bytes, bytes + size}, arena, request);
}

int main(int argc, char **argv)
{
    struct cltape_arena arena = {0};
    struct cltape_value request;
    if (argc != 4 || !read_request(argv[1], &arena, &request)) {
        fputs("cltape-inspect is a part of cltape, which runs it when needed; 'cltape doctor' "
              "checks that it works\n",
              stderr);
        return 2;
    }
    struct cltape_tools tools = {argv[2], argv[3], LLVMContextCreate()};
    LLVMContextSetDiagnosticHandler(tools.context, ignore_diagnostic, NULL);
    struct cltape_error error;
    bool has_facts = CLTAPE_PART(&request, INSPECT_PRODUCT)->number
                         ? make_product(&tools, &request, &error)
                         : inspect(&tools, &request, &error);
    if (!has_facts)
        fputs(error.message, stdout);
    fflush(stdout);
    /* LLVM's destructors only take time, and a leak checker cannot run in the sandbox. */
    _Exit(has_facts ? EXIT_SUCCESS : CLTAPE_INSPECTOR_REFUSED);
}
