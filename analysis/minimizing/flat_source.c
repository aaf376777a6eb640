#include "analysis/minimizing/flat_source.h"

#include "analysis/minimizing/culprit.h"
#include "format/call/build_options.h"
#include "model/programs/inspector_request.h"
#include "replayer/inspection/inspector.h"
#include "replayer/inspection/subprocess.h"

static const char warnings[] =
    "-Wuninitialized -Wreturn-type -Wimplicit -Wint-conversion -Wincompatible-pointer-types "
    "-Wpointer-to-int-cast -Wint-to-pointer-cast -Wpointer-integer-compare -Wdivision-by-zero "
    "-Wshift-count-negative -Wshift-count-overflow -Warray-bounds -Wunsequenced "
    "-Winteger-overflow -Wliteral-conversion -Wformat -Wnull-dereference -Wreturn-stack-address "
    "-Winfinite-recursion -Wundefined-internal -Wundefined-inline -Wzero-length-array "
    "-Wgnu-empty-struct -Wgnu-empty-initializer -Wgnu-conditional-omitted-operand "
    "-Wgnu-statement-expression -Wmissing-declarations -Wexcess-initializers";

/* Returns the options without those of the preprocessor. Free them. */
static char *compilers_options(const char *options)
{
    GString *kept = g_string_new(NULL);
    for (struct cltape_build_option option; cltape_build_option_next(&options, false, &option);)
        if (option.kind == CLTAPE_OPTION_OTHER)
            g_string_append_printf(kept, "%s%.*s", kept->len ? " " : "",
                                   (int)(option.end - option.begin), option.begin);
    return g_string_free(kept, false);
}

static void take_product(struct cltape_flat_source *flat, const struct cltape_value *product,
                         const struct cltape_value *unit)
{
    const char *text = cltape_value_text(CLTAPE_PART(product, FLAT_TEXT));
    const struct cltape_value *arguments = CLTAPE_PART(product, FLAT_ARGUMENTS);
    flat->text = cltape_code_bytes(text, strlen(text));
    flat->given_options = g_strdup(cltape_value_text(CLTAPE_PART(unit, UNIT_OPTIONS)));
    flat->options = compilers_options(flat->given_options);
    const struct cltape_value *recursive = CLTAPE_PART(product, FLAT_RECURSIVE);
    flat->recursive = recursive->type ? g_intern_string(cltape_value_text(recursive)) : NULL;
    flat->has_anchors = cltape_value_length(CLTAPE_PART(unit, UNIT_SOURCE_ANCHORS));
    flat->arguments = g_new0(char *, cltape_value_length(arguments) + 1);
    for (size_t i = 0; i < cltape_value_length(arguments); i++)
        flat->arguments[i] = g_strdup(cltape_value_text(&arguments->items[i]));
}

struct cltape_flat_source *cltape_flat_source_create(struct cltape_session *session,
                                                     struct cltape_prescan *trace,
                                                     cltape_id program)
{
    g_autoptr(cltape_flat_source) flat = g_new0(struct cltape_flat_source, 1);
    g_autoptr(cltape_inspection_jobs) jobs =
        cltape_inspection_jobs_for(trace, session->options.programs_from, program, &session->error);
    if (!jobs || !jobs->list->len)
        return jobs ? g_steal_pointer(&flat) : NULL;
    struct cltape_inspection_job *job = jobs->list->pdata[jobs->list->len - 1];
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    if (job->request.type) {
        job->request.items[CLTAPE_INSPECT_PRODUCT] = cltape_number(CLTAPE_PRODUCT_FLAT_SOURCE);
        g_ptr_array_add(due, job);
    }
    if (!cltape_inspector_run(due, &session->options, &session->error))
        return NULL;
    struct cltape_value product = cltape_inspector_product(job, &jobs->arena);
    if (product.type)
        take_product(flat, &product, CLTAPE_PART(&job->request, INSPECT_UNITS)->items);
    else
        flat->why_none = g_strdup(job->why_no_facts);
    return g_steal_pointer(&flat);
}

void cltape_flat_source_destroy(struct cltape_flat_source *flat)
{
    g_bytes_unref(flat->text);
    g_free(flat->why_none);
    g_free(flat->given_options);
    g_free(flat->options);
    g_strfreev(flat->arguments);
    g_free(flat);
}

char **cltape_flat_source_warning_command(const struct cltape_flat_source *flat,
                                          const char *options)
{
    g_autofree char *clang = cltape_llvm_program_find("clang");
    g_auto(GStrv) wanted = g_strsplit(warnings, " ", 0);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, clang ? clang : "clang", "-fsyntax-only", NULL);
    g_strv_builder_addv(command, (const char **)flat->arguments);
    for (struct cltape_build_option option; cltape_build_option_next(&options, false, &option);) {
        g_autofree char *value = g_malloc0((size_t)(option.value_end - option.value.at) + 1);
        cltape_build_option_value(&option, value, NULL);
        if (option.kind == CLTAPE_OPTION_DEFINE && (g_ascii_isalpha(*value) || *value == '_'))
            g_strv_builder_add_many(command, "-D", value, NULL);
    }
    g_strv_builder_addv(command, (const char **)wanted);
    g_strv_builder_add(command, "kernel.cl");
    return g_strv_builder_end(command);
}

char *cltape_source_warnings(const struct cltape_session *session, char **command, GBytes *source)
{
    return cltape_subprocess_run(&(struct cltape_subprocess){
        command, .files = {{"kernel.cl", source}}, .keeps_errors = true,
        .is_unconfined = session->options.is_unconfined, .seconds = CLTAPE_USUAL_SECONDS});
}
