#include "analysis/export/builds.h"

#include "analysis/export/syntax.h"
#include "model/programs/anchors.h"
#include "model/programs/unsafe_options.h"

/* The kit makes this lead to the copy of "/". */
#define INCLUDES_ROOT "/proc/self/fd/200"

void cltape_builds_fetch(struct cltape_listing *listing, cltape_id program)
{
    const char *name = cltape_listing_declare(listing, "struct binary ",
                                              cltape_listing_stem(listing, program), "own_binary");
    g_hash_table_insert(listing->binaries, cltape_pointer(program), (void *)name);
    cltape_emit(listing, "%s = fetch_binary(%s);", name, cltape_listing_variable(listing, program));
    cltape_emit(listing, "ASK(CL_SUCCESS, error);");
}

static void pass_source(struct cltape_listing *listing, struct cltape_statement *statement,
                        cltape_id program, const char *name)
{
    const GArray *anchors = cltape_prescan_anchors(listing->prescan, program);
    g_autoptr(GString) source = cltape_call_source(&statement->call, true);
    if (anchors)
        cltape_anchors_insert(source, anchors, INCLUDES_ROOT);
    const char *file = cltape_listing_file(listing, name, ".cl", source->str, source->len);
    CLTAPE_PASS(statement, count, "1");
    CLTAPE_PASS(statement, strings,
                cltape_format(listing, "(const char *[]){read_file(%s)}", file));
    CLTAPE_PASS(statement, lengths,
                strlen(source->str) == source->len
                    ? "NULL"
                    : cltape_format(listing, "(size_t[]){file_size(%s)}", file));
}

static void pass_binary(struct cltape_listing *listing, struct cltape_statement *statement,
                        cltape_id program, const char *name)
{
    const struct cltape_recorded_program *recorded =
        cltape_program_table_find(&listing->walk->state.program_table, program);
    const char *own =
        g_hash_table_lookup(listing->binaries, cltape_pointer(recorded ? recorded->binary_of : 0));
    if (own) {
        CLTAPE_PASS(statement, lengths, cltape_format(listing, "&%s.size", own));
        CLTAPE_PASS(statement, binaries, cltape_format(listing, "&%s.bytes", own));
        return;
    }
    const struct cltape_value *binary = CLTAPE_ARG_ITEM(&statement->call, binaries, 0);
    const char *file = cltape_listing_file(listing, name, ".bin", binary->bytes, binary->count);
    CLTAPE_PASS(statement, lengths, cltape_format(listing, "(size_t[]){file_size(%s)}", file));
    CLTAPE_PASS(statement, binaries,
                cltape_format(listing, "(const unsigned char *[]){(void *)read_file(%s)}", file));
    cltape_listing_warn(listing, "it loads a binary that only the recorded driver takes; 'cltape "
                                 "record --from-source' avoids that");
}

void cltape_builds_pass_program(struct cltape_listing *listing, struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    const struct cltape_value *il = CLTAPE_ARG(call, il);
    cltape_id program = cltape_value_id(&call->result);
    const char *stem = cltape_listing_stem(listing, program), *name = *stem ? stem : "program";
    if (call->status != CL_SUCCESS)
        return;
    if (CLTAPE_HAS(call->function, strings))
        pass_source(listing, statement, program, name);
    if (CLTAPE_HAS(call->function, binaries))
        pass_binary(listing, statement, program, name);
    if (il->type == CLTAPE_VALUE_BYTES) {
        const char *file = cltape_listing_file(listing, name, ".spv", il->bytes, il->count);
        CLTAPE_PASS(statement, il, cltape_format(listing, "read_file(%s)", file));
        CLTAPE_PASS(statement, length, cltape_format(listing, "file_size(%s)", file));
    }
}

/* Makes every folder that a recorded path passes through, and gives the path within the copy.
 * Making it canonical keeps it there. */
static const char *make_folders(struct cltape_listing *listing, const char *root,
                                const char *recorded)
{
    for (const char *slash = recorded; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_canonicalize_filename(
            cltape_format(listing, "./%.*s", (int)(slash - recorded), recorded), "/");
        cltape_listing_write(listing, cltape_format(listing, "%s%s/.", root, folder), NULL, 0);
    }
    return cltape_hold(listing,
                       g_canonicalize_filename(cltape_format(listing, "./%s", recorded), "/"));
}

static bool fits_latest_copy(const struct cltape_listing *listing, const struct cltape_value *files)
{
    for (size_t i = 0; i < cltape_value_length(files); i++) {
        const struct cltape_value *text = cltape_value_item(&files->items[i], CLTAPE_FILE_TEXT);
        GBytes *other = g_hash_table_lookup(
            listing->laid_out,
            cltape_value_text(cltape_value_item(&files->items[i], CLTAPE_FILE_PATH)));
        g_autoptr(GBytes) own = g_bytes_new_static(text->bytes, text->count);
        if (other && !g_bytes_equal(other, own))
            return false;
    }
    return g_hash_table_size(listing->laid_out);
}

/* A build that failed may have missed a file, so it shares its copy with no other. */
static const char *lay_out(struct cltape_listing *listing, const struct cltape_value *files,
                           bool fails)
{
    if (fails || !fits_latest_copy(listing, files)) {
        g_hash_table_remove_all(listing->laid_out);
        listing->copies++;
    }
    const char *root =
        listing->copies == 1 ? "includes" : cltape_format(listing, "includes-%u", listing->copies);
    for (size_t i = 0; i < cltape_value_length(files); i++) {
        const char *path = cltape_value_text(cltape_value_item(&files->items[i], CLTAPE_FILE_PATH));
        const struct cltape_value *text = cltape_value_item(&files->items[i], CLTAPE_FILE_TEXT);
        g_autoptr(GString) contents = cltape_included_text(files, i, INCLUDES_ROOT);
        cltape_listing_write(
            listing, cltape_format(listing, "%s%s", root, make_folders(listing, root, path)),
            contents->str, contents->len);
        if (!fails)
            g_hash_table_insert(listing->laid_out, g_strdup(path),
                                g_bytes_new(text->bytes, text->count));
    }
    return root;
}

static void pass_options(struct cltape_listing *listing, struct cltape_statement *statement,
                         const struct cltape_value *anchors)
{
    const struct cltape_value *recorded = CLTAPE_ARG(&statement->call, options);
    g_autoptr(GString) options =
        g_string_new_len(cltape_value_text(recorded), (gssize)recorded->count);
    g_autoptr(GArray) offsets = cltape_anchors_of(anchors);
    cltape_anchors_insert(options, offsets, INCLUDES_ROOT);
    g_autofree char *unsafe = cltape_unsafe_options_remove(options);
    if (unsafe)
        cltape_listing_warn(
            listing,
            cltape_format(listing, "build option %s is left out: it " CLTAPE_UNSAFE_OPTION_RISK,
                          unsafe));
    if (strcmp(options->str, cltape_value_text(recorded)) != 0)
        CLTAPE_PASS(statement, options, cltape_hold(listing, cltape_c_string(options->str)));
}

bool cltape_builds_prepare(struct cltape_listing *listing, struct cltape_statement *statement)
{
    struct cltape_call *call = &statement->call;
    if (g_hash_table_contains(listing->late_errors, cltape_pointer(call->number)))
        call->status = cltape_build_failure_status(call->function);
    const struct cltape_build *build =
        cltape_build_of_call(&listing->walk->state.builds, call->number);
    const struct cltape_value *fields = build ? &build->includes : &cltape_null;
    pass_options(listing, statement, cltape_value_item(fields, CLTAPE_INCLUDES_OPTION_ANCHORS));
    if (!cltape_value_length(fields))
        return false;
    const char *root = lay_out(listing, cltape_value_item(fields, CLTAPE_INCLUDES_FILES),
                               call->status != CL_SUCCESS);
    const char *directory = make_folders(
        listing, root,
        cltape_format(listing, "%s/",
                      cltape_value_text(cltape_value_item(fields, CLTAPE_INCLUDES_DIRECTORY))));
    /* Archives and repositories drop empty folders. */
    cltape_listing_write(listing, cltape_format(listing, "%s%s/.keep", root, directory), "", 0);
    cltape_emit(listing, "enter_includes(\"%s\", %s);", root,
                cltape_hold(listing, cltape_c_string(cltape_format(listing, ".%s", directory))));
    return true;
}
