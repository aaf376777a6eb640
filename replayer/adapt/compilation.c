#include "replayer/adapt/compilation.h"

#include "replayer/plan/abilities.h"
#include "replayer/plan/replacements.h"
#include "replayer/run/rebuilt_binaries.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Options of one vendor's compiler. -Werror is among them, since warnings are. */
#define VENDOR_OPTIONS                                                                             \
    "^(-cl-(nv|intel|amd|arm|qcom|img|poly)[-_]|-(cl-)?ze-|-qcom-|-nv-|-O[0-5s]$|"                 \
    "-f(no-)?bin-|-save-temps|-legacy$|-W[fbh],|-Werror$|-m(no-)?(cumode|wavefrontsize)|-mllvm$|-" \
    "Xclang$)"

GPtrArray *cltape_compilation_split_options(const char *options)
{
#define WORD "(?:[^\\s\"]|\"[^\"]*\"|\")+"
    g_autoptr(GRegex) regex = g_regex_new(
        "-(?:mllvm|Xclang)\\s+" WORD "|" WORD "(?:\\s+(?!-)" WORD ")*", G_REGEX_RAW, 0, NULL);
#undef WORD
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (g_regex_match(regex, options, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(words, g_match_info_fetch(match, 0));
    return words;
}

static bool lacks_language_of(const struct cltape_pairing *pairing, const char *option)
{
    return g_str_has_prefix(option, "-cl-std=CL") && !strchr(option, '+') &&
           cltape_lacks_language(pairing, cltape_version_parse(option));
}

/* Each reviser gives an option's replacement, which is "" to drop it, or NULL to keep it. */

static char *revise_language(const struct cltape_request *request, const char *option)
{
    cl_version newest = cltape_ability_language(&request->pairing->abilities);
    if (!newest || !lacks_language_of(request->pairing, option))
        return NULL;
    char *other =
        g_strdup_printf("-cl-std=CL%u.%u", CL_VERSION_MAJOR(newest), CL_VERSION_MINOR(newest));
    if (!cltape_engine_adapt(request->engine, "build option %s becomes %s", option, other))
        g_clear_pointer(&other, g_free);
    return other;
}

/* An option that a blessing added was meant for the compiler that it was made on. */
static bool is_for_this_vendor(const struct cltape_request *request, const char *option)
{
    const struct cltape_pairing *pairing = request->pairing;
    const GString *added = request->engine->plan->prescan->changes.options;
    g_autoptr(GPtrArray) words = cltape_compilation_split_options(added ? added->str : "");
    if (!pairing->reference_platform_info ||
        !g_ptr_array_find_with_equal_func(words, option, g_str_equal, NULL))
        return cltape_is_same_vendor(pairing);
    return cltape_platforms_share_vendor(pairing->reference_platform_info,
                                         &pairing->device->platform_info);
}

static bool is_foreign(const struct cltape_request *request, const char *option)
{
    const struct cltape_pairing *pairing = request->pairing;
    g_autofree char *name = g_strndup(option, strcspn(option, " \t\n"));
    if (strcmp(name, "-cl-fp32-correctly-rounded-divide-sqrt") == 0)
        return cltape_lacking_bits(pairing, CL_DEVICE_SINGLE_FP_CONFIG,
                                   CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    if (strcmp(name, "-cl-uniform-work-group-size") == 0 ||
        strcmp(name, "-cl-no-subgroup-ifp") == 0)
        return cltape_lacks_version(pairing, CL_MAKE_VERSION(2, 0, 0));
    return g_regex_match_simple(VENDOR_OPTIONS, name, G_REGEX_RAW, 0) &&
           !is_for_this_vendor(request, option);
}

static char *revise_for_device(const void *context, const char *option)
{
    const struct cltape_request *request = context;
    if (is_foreign(request, option) &&
        cltape_engine_adapt(request->engine, "build option %s is dropped", option))
        return g_strdup("");
    bool is_too_new =
        cltape_version_parse(option) > cltape_ability_language(&request->pairing->abilities);
    return is_too_new ? revise_language(request, option) : NULL;
}

/* A folder with a space in its name gets a link without one. */
static char *unquote_include(const void *context, const char *option)
{
    const struct cltape_request *request = context;
    if (!g_str_has_prefix(option, "-I") || !strchr(option, '"'))
        return NULL;
    g_autoptr(GString) folder = g_string_new(option + 2 + strspn(option + 2, " \t"));
    g_string_replace(folder, "\"", "", 0);
    if (!strpbrk(folder->str, " \t"))
        return g_strconcat("-I", folder->str, NULL);
    g_autofree char *target = g_canonicalize_filename(folder->str, NULL);
    g_autofree char *link =
        g_strdup_printf("%s/folder-%x", cltape_worker_scratch(request->engine->playback->worker),
                        g_str_hash(target));
    return symlink(target, link) == 0 || errno == EEXIST ? g_strconcat("-I", link, NULL) : NULL;
}

static char *revise_by_rule(const void *rule, const char *option)
{
    g_autofree char *name = g_strndup(option, strcspn(option, " \t\n"));
    CLTAPE_FOR_EACH_SETTING (setting, rule, remove_options)
        for (char **pattern = setting->texts; *pattern; pattern++)
            if (g_pattern_match_simple(*pattern, name))
                return g_strdup("");
    CLTAPE_FOR_EACH_SETTING (setting, rule, replace_options)
        if (g_pattern_match_simple(setting->texts[0], option))
            return g_strdup(setting->texts[1]);
    return NULL;
}

/* False if nothing changes. */
static bool revise(GString *options, char *(*reviser)(const void *context, const char *option),
                   const void *context)
{
    g_autoptr(GPtrArray) words = cltape_compilation_split_options(options->str);
    g_autoptr(GString) revised = g_string_new(NULL);
    bool has_changed = false;
    for (guint i = 0; i < words->len; i++) {
        const char *option = words->pdata[i];
        g_autofree char *other = reviser(context, option);
        has_changed |= other != NULL;
        g_string_append_printf(revised, "%s%s", revised->len ? " " : "", other ? other : option);
    }
    if (has_changed)
        g_string_assign(options, revised->str);
    return has_changed;
}

static void note_altered(const struct cltape_request *request)
{
    if (request->pairing != request->engine->plan->fallback)
        cltape_object_declare(request->engine, request->program->id)->program.is_altered = true;
}

/* A workaround is only for what could be built when it was recorded. */
bool cltape_rule_concerns(const struct cltape_rule *rule,
                          const struct cltape_recorded_program *program)
{
    return program && program->options && cltape_rule_covers(rule, cltape_program_kernels(program));
}

bool cltape_rule_is_applied(const struct cltape_rule *rule, const struct cltape_prescan *prescan)
{
    g_autofree char *hash = prescan->changes.edits ? cltape_rule_hash_edits(rule) : NULL;
    return hash && strstr(prescan->changes.edits->str, hash);
}

bool cltape_compilation_edit_options(const struct cltape_rule *rule, bool is_link, GString *options)
{
    bool has_changed = revise(options, revise_by_rule, rule);
    CLTAPE_FOR_EACH_SETTING (setting, rule, add_options) {
        if (is_link)
            break;
        g_autofree char *added = g_strjoinv(" ", setting->texts);
        g_string_append_printf(options, " %s", added);
        has_changed = true;
    }
    return has_changed;
}

static void obey_on_options(struct cltape_request *request, const struct cltape_rule *rule,
                            GString *options)
{
    bool has_changed = !cltape_rule_is_applied(rule, request->engine->plan->prescan) &&
                       cltape_compilation_edit_options(
                           rule, request->function->id == CLTAPE_ID_clLinkProgram, options);
    if (rule->keys & CLTAPE_KEY_BIT(unquote_includes))
        has_changed |= revise(options, unquote_include, request);
    if (!has_changed)
        return;
    note_altered(request);
    cltape_log_rule_action(request->engine, rule, "build options are changed");
}

/* Tolerance goes by parameter types, which many drivers tell only if asked to beforehand. */
static bool wants_parameter_types(const struct cltape_request *request)
{
    const struct cltape_recorded_program *program = request->program;
    return !request->pairing->is_identical && request->function->id != CLTAPE_ID_clLinkProgram &&
           program && program->made_from == CLTAPE_FROM_TEXT && program->has_undescribed_kernels &&
           !request->engine->options->tolerance.is_exact && !request->engine->options->is_strict &&
           !cltape_lacks_version(request->pairing, CL_MAKE_VERSION(1, 2, 0));
}

/* They come last, so that they win and nothing revises them. */
static void add_users_options(const struct cltape_request *request, GString *options)
{
    struct cltape_engine *engine = request->engine;
    const struct cltape_recorded_program *program = request->program;
    if (!engine->options->build_options || !program ||
        request->function->id == CLTAPE_ID_clLinkProgram)
        return;
    if (program->made_from == CLTAPE_FROM_BINARY &&
        !cltape_replacement_find(engine->plan, program->id)) {
        if (program->is_tied && !cltape_rebuilt_binary_find(request->pairing, program->id))
            cltape_remarks_add(&engine->findings->notes,
                               "--build-options does not reach programs that come from binaries; "
                               "give their sources with --programs-from");
        return;
    }
    g_string_append_printf(options, " %s", engine->options->build_options);
    note_altered(request);
    g_autofree char *text =
        g_strconcat("build options are added: ", engine->options->build_options, NULL);
    cltape_remarks_count(&engine->findings->adaptations, engine->site, text, 1);
}

void cltape_compilation_amend_options(struct cltape_request *request)
{
    const char *recorded = CLTAPE_WORD(request, options) ? CLTAPE_POINTER(request, options) : "";
    g_autoptr(GString) options = g_string_new(recorded);
    revise(options, revise_for_device, request);
    CLTAPE_FOR_EACH_RULE (rule, &request->pairing->quirks, CLTAPE_OPTION_KEYS)
        if (cltape_rule_concerns(rule, request->program))
            obey_on_options(request, rule, options);
    add_users_options(request, options);
    if (wants_parameter_types(request))
        g_string_append(options, " -cl-kernel-arg-info");
    if (strcmp(options->str, recorded) != 0)
        CLTAPE_WORD(request, options) =
            (uintptr_t)cltape_arena_copy(request->arena, options->str, options->len);
}

bool cltape_compilation_change_language(struct cltape_request *request)
{
    if (!CLTAPE_WORD(request, options) || !request->program || !request->program->options)
        return false;
    g_autoptr(GString) options = g_string_new(CLTAPE_POINTER(request, options));
    g_autoptr(GPtrArray) words = cltape_compilation_split_options(options->str);
    for (guint i = 0; i < words->len; i++) {
        g_autofree char *other = revise_language(request, words->pdata[i]);
        if (!other)
            continue;
        g_string_replace(options, words->pdata[i], other, 0);
        CLTAPE_WORD(request, options) =
            (uintptr_t)cltape_arena_copy(request->arena, options->str, options->len);
        return true;
    }
    return false;
}

bool cltape_compilation_edit_source(const struct cltape_rule *rule, GString *source)
{
    g_autoptr(GString) prologue = g_string_new(NULL);
    bool has_changed =
        rule->keys & (CLTAPE_KEY_BIT(prepend_source) | CLTAPE_KEY_BIT(append_source));
    CLTAPE_FOR_EACH_SETTING (setting, rule, replace_source)
        has_changed |= g_string_replace(source, setting->texts[0], setting->texts[1], 0) > 0;
    CLTAPE_FOR_EACH_SETTING (setting, rule, append_source)
        g_string_append_printf(source, "\n%s\n", setting->texts[0]);
    CLTAPE_FOR_EACH_SETTING (setting, rule, prepend_source)
        g_string_append_printf(prologue, "%s\n", setting->texts[0]);
    if (prologue->len)
        g_string_prepend(source, g_string_append(prologue, "#line 1\n")->str);
    return has_changed;
}

void cltape_compilation_amend_source(struct cltape_request *request)
{
    if (!(request->pairing->quirks.keys & CLTAPE_SOURCE_KEYS) ||
        !CLTAPE_HAS(request->function, strings))
        return;
    const char *const *strings = CLTAPE_POINTER(request, strings);
    const size_t *lengths = CLTAPE_POINTER(request, lengths);
    g_autoptr(GString) source = g_string_new(NULL);
    for (size_t i = 0; i < CLTAPE_WORD(request, count); i++) {
        if (!strings || !strings[i])
            return;
        g_string_append_len(source, strings[i], lengths && lengths[i] ? (gssize)lengths[i] : -1);
    }
    CLTAPE_FOR_EACH_RULE (rule, &request->pairing->quirks, CLTAPE_SOURCE_KEYS) {
        if (!cltape_rule_concerns(rule, request->program) ||
            cltape_rule_is_applied(rule, request->engine->plan->prescan) ||
            !cltape_compilation_edit_source(rule, source))
            continue;
        note_altered(request);
        cltape_log_rule_action(request->engine, rule, "the source of %s is patched",
                               cltape_object_label(request->program->id).text);
    }
    char **patched = cltape_room(request->arena, 1, sizeof *patched);
    *patched = cltape_arena_copy(request->arena, source->str, source->len);
    CLTAPE_WORD(request, count) = 1;
    CLTAPE_WORD(request, strings) = (uintptr_t)patched;
    CLTAPE_WORD(request, lengths) = 0;
}
