#include "analysis/export/reproducer.h"

#include "analysis/export/listing.h"
#include "analysis/export/single_launch.h"
#include "analysis/export/syntax.h"
#include "analysis/text/text.h"
#include "common/output.h"
#include "replayer/compare/printed.h"
#include "replayer/plan/abilities.h"

#include <inttypes.h>
#include <math.h>

/* Compilers take far more than twice as long for a function that is twice as long. */
enum {
    CALLS_IN_A_FUNCTION = 250
};

static const char *reference_text(const struct cltape_listing *listing, cl_uint name)
{
    const struct cltape_recorded_device *device = listing->device;
    return device ? cltape_info_text(name == CL_PLATFORM_NAME ? &device->reference_platform_info
                                                              : &device->reference_info,
                                     name)
                  : "";
}

static void put_heading(GString *out, struct cltape_listing *listing)
{
    g_autofree char *name = g_path_get_basename(listing->prescan->path);
    g_string_append_printf(
        out,
        "/* Repeats the OpenCL calls of %s and checks their results.\n"
        " *\n"
        " *     cc *.c -lOpenCL -lm && ./a.out [DEVICE]\n"
        " *\n"
        " * Run it in this folder. DEVICE is part of a device's or a platform's name. The exit "
        "status is 0\n"
        " * if all is as expected, 1 if it is not, and 2 if the program cannot run. */\n",
        cltape_hold(listing, cltape_c_comment(name)));
}

static void put_limit(GString *out, const char *name, double limit)
{
    g_string_append_printf(out, "    .%s = ", name);
    cltape_put_real(out, limit, false);
    cltape_put(out, ",\n");
}

static void put_reference(GString *out, struct cltape_listing *listing,
                          const struct cltape_replay_options *options)
{
    static const struct {
        const char *member;
        cl_uint name;
    } texts[] = {
        {"platform", CL_PLATFORM_NAME}, {"device", CL_DEVICE_NAME}, {"driver", CL_DRIVER_VERSION}};
    const struct cltape_tolerance *tolerance = &options->tolerance;
    double seconds =
        cltape_time_limit(options, CLTAPE_USUAL_SECONDS, listing->prescan->duration_ns);
    cltape_put(out, "static const struct reference expected = {\n");
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_string_append_printf(
            out, "    .%s = %s,\n", texts[i].member,
            cltape_hold(listing, cltape_c_string(reference_text(listing, texts[i].name))));
    g_string_append_printf(out, "    .patience = %.0f,\n    .is_exact = %s,\n",
                           ceil(MIN(seconds, INT_MAX)), tolerance->is_exact ? "true" : "false");
    if (tolerance->is_given) {
        cltape_put(out, "    .has_limits = true,\n");
        put_limit(out, "relative", tolerance->relative);
        put_limit(out, "absolute", tolerance->absolute);
        g_string_append_printf(out, "    .ulps = %" PRIu64 ",\n    .integer_steps = %" PRIu64 ",\n",
                               tolerance->ulps, tolerance->integer_steps);
    }
    cltape_put(out, "};\n\n");
}

/* Returns the body of main. A long one is split into functions, which go to `out`. */
static GString *put_parts(GString *out, const GPtrArray *paragraphs)
{
    GString *body = g_string_new(NULL);
    bool is_split = paragraphs->len > CALLS_IN_A_FUNCTION;
    for (guint i = 0; i < paragraphs->len; i++) {
        if (is_split && i % CALLS_IN_A_FUNCTION == 0) {
            g_string_append_printf(out, "%sstatic void part_%u(void)\n{\n", i ? "}\n\n" : "",
                                   i / CALLS_IN_A_FUNCTION + 1);
            g_string_append_printf(body, "    part_%u();\n", i / CALLS_IN_A_FUNCTION + 1);
        }
        cltape_put(is_split ? out : body, ((const GString *)paragraphs->pdata[i])->str);
    }
    cltape_put(out, is_split ? "}\n\n" : "");
    return body;
}

static void put_requirements(GString *out, const struct cltape_listing *listing)
{
    const GPtrArray *needs = listing->prescan->needs.list;
    unsigned done = 0;
    for (guint i = 0; listing->device && i < needs->len; i++) {
        const struct cltape_need *need = needs->pdata[i];
        if (need->kind != CLTAPE_NEED_FEATURE || done >> need->detail & 1)
            continue;
        done |= 1U << need->detail;
        enum cltape_feature feature = (enum cltape_feature)need->detail;
        uint64_t bits;
        cl_device_info query =
            cltape_feature_query(feature, &listing->device->reference_info, &bits);
        if (query)
            g_string_append_printf(
                out, "    require(\"%s\", %s, 0x%" PRIx32 ");\n", cltape_feature_name(feature),
                cltape_constant_name(CLTAPE_GROUP_CONSTANT, query), (uint32_t)bits);
    }
}

static void put_printed_check(GString *before, GString *after, struct cltape_listing *listing)
{
    GBytes *printed = listing->prescan->blessing.printed;
    if (!printed || !listing->masks->may_print)
        return;
    const char *separators = cltape_printed_separators(&listing->prescan->program_table);
    if (!separators) {
        cltape_listing_warn(listing, "its kernels print addresses, so their text is not checked");
        return;
    }
    size_t size;
    const void *bytes = g_bytes_get_data(printed, &size);
    cltape_put(before, "    capture_printed();\n");
    g_string_append_printf(
        after, "    expect_printed(%s, %s);\n",
        cltape_listing_file(listing, "data/printed", ".txt", size ? bytes : "", size),
        cltape_hold(listing, cltape_c_string(separators)));
    listing->outputs++;
}

static void write_main(struct cltape_listing *listing, const struct cltape_replay_options *options)
{
    g_autoptr(GString) text = g_string_new(NULL);
    put_heading(text, listing);
    g_string_append_printf(text, "#include \"support.h\"\n\n%s%s%s\n", listing->constants->str,
                           listing->constants->len ? "\n" : "", listing->variables->str);
    put_reference(text, listing, options);
    g_autoptr(GString) body = put_parts(text, listing->paragraphs);
    cltape_put(text, "int main(int argc, char **argv)\n{\n    begin(argc, argv, expected);\n");
    put_requirements(text, listing);
    put_printed_check(text, body, listing);
    g_string_append_printf(text, "%s    end(PASSED, \"all is as expected\");\n}\n", body->str);
    cltape_listing_write(listing, "main.c", text->str, text->len);
}

/* Returns NULL if the listing fails. Free it. */
static char *read_kit(struct cltape_listing *listing, const char *kit, const char *name)
{
    g_autofree char *path = g_build_filename(kit, name, NULL);
    g_autoptr(GError) cause = NULL;
    char *text = NULL;
    if (!listing->has_failed && !g_file_get_contents(path, &text, NULL, &cause))
        listing->has_failed =
            !CLTAPE_FAIL(listing->error, "%s; install cltape again", cause->message);
    return text;
}

static void copy_kit(struct cltape_listing *listing, const char *kit, const char *name,
                     const char *copy)
{
    g_autofree char *text = read_kit(listing, kit, name);
    if (text)
        cltape_listing_write(listing, copy, text, strlen(text));
}

static bool is_single_launch(struct cltape_listing trial,
                             const struct cltape_replay_options *options)
{
    trial.folder = NULL;
    cltape_listing_init(&trial);
    g_autoptr(GString) requirements = g_string_new(NULL);
    put_requirements(requirements, &trial);
    g_autofree char *text = requirements->len ? NULL : cltape_single_launch_write(&trial, options);
    cltape_listing_release(&trial);
    return text;
}

static void write_single_launch(struct cltape_listing *listing, const char *kit,
                                const struct cltape_replay_options *options)
{
    g_autofree char *helpers = read_kit(listing, kit, "launch.c.in"),
                    *rest = cltape_single_launch_write(listing, options);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!helpers || !rest)
        return;
    put_heading(text, listing);
    g_string_append_printf(text, "%s%s", helpers, rest);
    cltape_listing_write(listing, "main.c", text->str, text->len);
}

static void write_with_kit(struct cltape_listing *listing, const char *kit,
                           const struct cltape_replay_options *options)
{
    static const char *const files[] = {"support.h", "support.c", "compare.c", "blessed.c"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        copy_kit(listing, kit, files[i], files[i]);
    if (cltape_sequence_write(listing))
        write_main(listing, options);
}

static bool write_program(struct cltape_session *session, struct cltape_export *export,
                          const char *draft)
{
    g_autoptr(cltape_masks) masks = cltape_masks_create(session, export->target);
    if (!masks)
        return false;
    struct cltape_listing listing = {session->prescan,
                                     masks,
                                     cltape_prescan_first_device(session->prescan),
                                     draft,
                                     .warnings = export->warnings,
                                     .error = &session->error};
    bool is_short = is_single_launch(listing, &session->options);
    cltape_listing_init(&listing);
    if (masks->shortfall)
        cltape_listing_warn(
            &listing,
            cltape_format(
                &listing,
                "the trace does not match here (%s), so the program may expect wrong or "
                "uninitialised bytes; 'cltape minimize' gives a trace with a good target's results",
                masks->shortfall));
    if (session->prescan->changes.rules)
        cltape_listing_warn(&listing,
                            "the program makes the calls without the rules that the blessing "
                            "stored, so it fails where those are needed; 'cltape info' lists them");
    cltape_session_progress(session, "writing the program");
    copy_kit(&listing, export->kit, "CMakeLists.txt.in", "CMakeLists.txt");
    (is_short ? write_single_launch : write_with_kit)(&listing, export->kit, &session->options);
    export->outputs = listing.outputs;
    cltape_listing_release(&listing);
    return !listing.has_failed;
}

bool cltape_export_reproducer(struct cltape_session *session, struct cltape_export *export)
{
    const char *folder = export->folder;
    if (!cltape_output_folder_is_empty(folder, NULL, "--c", &session->error))
        return false;
    g_autoptr(cltape_cleaner) draft = cltape_output_folder_begin(folder, &session->error);
    /* Another command may have filled the folder during the replay. */
    return draft && write_program(session, export, draft->path) &&
           cltape_output_folder_is_empty(folder, draft, "--c", &session->error) &&
           cltape_output_folder_commit(draft, folder, &session->error);
}
