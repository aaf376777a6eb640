#include "replayer/plan/macros.h"

#include "common/text.h"
#include "format/call/build_options.h"
#include "format/call/info.h"
#include "model/programs/inspector_request.h"

#define POCL "Portable Computing Language"

enum macro_kind {
    /* A query of the device tells the value. */
    LANGUAGE_EXTENSION,
    FEATURE,
    IMAGE_SUPPORT,
    EMBEDDED_PROFILE,
    DEVICE_VERSION,
    VERSION_NAME,

    /* The driver chooses. */
    OTHER_EXTENSION, /* only some of the drivers that list it define it */
    LANGUAGE_VERSION,
    IDENTITY,
    CLANG_IDENTITY, /* clang defines it for the inspector too */
    CLANG_VERSION,
};

/* The first row that fits counts. */
static const struct macro_class {
    const char *pattern;
    enum macro_kind kind;
    const char *vendor; /* if only some define it: a pattern for their platforms' names */
} classes[] = {
    {"cl_khr_(?:fp16|fp64|3d_image_writes|byte_addressable_store|depth_images|extended_bit_ops|"
     "(?:global_int32|local_int32|int64)_(?:base|extended)_atomics|gl_msaa_sharing|"
     "integer_dot_product|mipmap_image\\w*|srgb_image_writes|subgroup\\w+)|"
     "cl_amd_(?:fp64|media_ops2?)|cl_intel_subgroups\\w*|cles_khr_int64",
     LANGUAGE_EXTENSION, NULL},
    {"cl_(?:khr|ext|amd|apple|APPLE|arm|img|intel|nv|pocl|qcom)_[a-z0-9_]+", OTHER_EXTENSION, NULL},
    {"__opencl_c_\\w+", FEATURE, NULL},
    {"__IMAGE_SUPPORT__", IMAGE_SUPPORT, NULL},
    {"__EMBEDDED_PROFILE__", EMBEDDED_PROFILE, NULL},
    {"__OPENCL_VERSION__", DEVICE_VERSION, NULL},
    {"CL_VERSION_[23]_[0-9]", VERSION_NAME, NULL},
    {"__OPENCL_C_VERSION__", LANGUAGE_VERSION, NULL},
    {"__NV_CL_C_VERSION|__NVPTX__|__CUDA_ARCH__", IDENTITY, "NVIDIA"},
    {"__AMD__|__AMDGPU__|__AMDGCN__|__GCN__|__R600__|__GPU__|__CPU__|__gfx[0-9a-f]+__", IDENTITY,
     "AMD|Clover"},
    {"POCL_[A-Z_]+", IDENTITY, POCL},
    {"FP_FAST_FMA\\w*|__x86_64__|__i386__|__aarch64__|__arm__|__riscv|__SSE\\w*__|__AVX\\w*__|"
     "__FMA__|__ARM_NEON|__linux__|__APPLE__|_WIN32|_WIN64",
     IDENTITY, NULL},
    {"__clang__|__llvm__|__GNUC__|__SPIR(?:64)?__", CLANG_IDENTITY, NULL},
    {"__clang_major__", CLANG_VERSION, NULL},
};

static const struct macro_class *class_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        g_autofree char *whole = g_strconcat("^(?:", classes[i].pattern, ")$", NULL);
        if (g_regex_match_simple(whole, name, G_REGEX_RAW, 0))
            return &classes[i];
    }
    return NULL;
}

/* Returns 120 for "OpenCL 1.2", as the macros have it. */
static unsigned as_number(const char *text)
{
    cl_version version = cltape_version_parse(text);
    return CL_VERSION_MAJOR(version) * 100 + CL_VERSION_MINOR(version) * 10;
}

static unsigned version_number(const struct cltape_value *info)
{
    return as_number(cltape_info_text(info, CL_DEVICE_VERSION));
}

/* Returns what a device's info says of a macro, which is 0 for one that it does not define. */
static unsigned advertised(enum macro_kind kind, const char *name, const struct cltape_value *info)
{
    unsigned named;
    switch (kind) {
    case LANGUAGE_EXTENSION:
    case OTHER_EXTENSION:
        return cltape_info_lists(info, CL_DEVICE_EXTENSIONS, name);
    case FEATURE:
        return cltape_info_named_version(info, CL_DEVICE_OPENCL_C_FEATURES, name) != 0;
    case IMAGE_SUPPORT:
        return cltape_info_number(info, CL_DEVICE_IMAGE_SUPPORT) != 0;
    case EMBEDDED_PROFILE:
        return g_str_has_prefix(cltape_info_text(info, CL_DEVICE_PROFILE), "EMBEDDED") != 0;
    case DEVICE_VERSION:
        return version_number(info);
    case VERSION_NAME:
        name += strlen("CL_VERSION_");
        named = (unsigned)(name[0] - '0') * 100 + (unsigned)(name[2] - '0') * 10;
        return named <= version_number(info) ? named : 0;
    default:
        return 0;
    }
}

/* A pragma that enables an extension does not depend on its macro. */
static GRegex *mention_regex(void)
{
    g_autoptr(GString) pattern = g_string_new("\\bEXTENSION\\s+\\w+|\\b(");
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        g_string_append_printf(pattern, "%s%s", i ? "|" : "", classes[i].pattern);
    g_string_append(pattern, ")\\b");
    return g_regex_new(pattern->str, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

static void find_mentions(const GRegex *regex, const struct cltape_value *texts, GHashTable *names)
{
    for (size_t i = 0; i < cltape_value_length(texts); i++)
        find_mentions(regex, &texts->items[i], names);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, cltape_value_text(texts), 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        if (g_match_info_get_match_count(match) > 1)
            g_hash_table_add(names, g_match_info_fetch(match, 1));
}

/* What the options set is the same on every device. */
static void remove_options_macros(const char *options, GHashTable *names)
{
    g_autofree char *name = g_malloc(strlen(options) + 1);
    for (struct cltape_build_option option; cltape_build_option_next(&options, false, &option);) {
        name[cltape_build_option_value(&option, name, NULL)] = '\0';
        name[strcspn(name, "=(")] = '\0';
        if (option.kind == CLTAPE_OPTION_DEFINE || option.kind == CLTAPE_OPTION_UNDEFINE)
            g_hash_table_remove(names, name);
    }
}

static struct cltape_value value_of(struct cltape_arena *arena, unsigned number)
{
    char digits[16];
    size_t size = (size_t)g_snprintf(digits, sizeof digits, "%u", number);
    return number ? cltape_bytes(cltape_arena_copy(arena, digits, size), size) : cltape_null;
}

static struct cltape_value list_others(struct cltape_arena *arena, enum macro_kind kind,
                                       unsigned own)
{
    static const unsigned versions[] = {120, 200, 300}, clang_versions[] = {3, 99};
    const unsigned opposite = !own && kind != CLANG_IDENTITY, *values = &opposite;
    size_t count = 1;
    if (kind == DEVICE_VERSION || kind == LANGUAGE_VERSION)
        values = versions, count = G_N_ELEMENTS(versions);
    if (kind == CLANG_VERSION)
        values = clang_versions, count = G_N_ELEMENTS(clang_versions);
    struct cltape_value others = cltape_list(arena, count);
    others.count = 0;
    for (size_t i = 0; i < count; i++)
        if (count == 1 || values[i] != own)
            others.items[others.count++] = value_of(arena, values[i]);
    return others;
}

static bool is_vendors(const char *pattern, const struct cltape_value *platform_info)
{
    return !platform_info ||
           g_regex_match_simple(pattern, cltape_info_text(platform_info, CL_PLATFORM_NAME),
                                G_REGEX_RAW, 0);
}

/* OpenCL asks for the newest OpenCL C 1.x if the options name no language. PoCL takes the newest of
 * all. */
static unsigned default_language(const struct cltape_recorded_device *device)
{
    unsigned newest = version_number(&device->reference_info);
    return is_vendors(POCL, &device->reference_platform_info) ? newest : MIN(newest, 120);
}

/* `named` is the language in the options, or 0. Returns a NULL value if that fixes the macro. */
static struct cltape_value describe(struct cltape_arena *arena, const char *name,
                                    const struct cltape_recorded_device *device, unsigned named)
{
    enum macro_kind kind = class_of(name)->kind;
    unsigned language = named ? named : default_language(device);
    bool is_left_out = kind == FEATURE && language < 300;
    if (named && (kind == LANGUAGE_VERSION || is_left_out))
        return cltape_null;
    unsigned own = kind == LANGUAGE_VERSION ? language
                   : is_left_out            ? 0
                                            : advertised(kind, name, &device->reference_info);
    bool is_clangs = kind == CLANG_IDENTITY || kind == CLANG_VERSION;
    struct cltape_value fields[CLTAPE_MACRO_FIELD_COUNT] = {
        [CLTAPE_MACRO_NAME] = cltape_text(name),
        [CLTAPE_MACRO_VALUE] = is_clangs ? CLTAPE_OPAQUE : value_of(arena, own),
        [CLTAPE_MACRO_OTHERS] = list_others(arena, kind, own),
    };
    if (kind == FEATURE && !named)
        fields[CLTAPE_MACRO_CAUSE] = cltape_text("__OPENCL_C_VERSION__");
    struct cltape_value macro = cltape_list_of(fields, G_N_ELEMENTS(fields));
    return cltape_value_copy(arena, &macro);
}

struct cltape_value cltape_macros_list(struct cltape_arena *arena, const struct cltape_value *units,
                                       const struct cltape_recorded_device *device)
{
    g_autoptr(GRegex) regex = mention_regex();
    g_autoptr(GHashTable) mentioned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned language = 0;
    for (size_t i = 0; i < units->count; i++) {
        const char *options = cltape_value_text(CLTAPE_PART(&units->items[i], UNIT_OPTIONS));
        const char *standard = cltape_build_options_find(options, "-cl-std=CL");
        unsigned own = standard ? as_number(standard) : 0;
        language = !i || own == language ? own : 0;
        for (size_t field = CLTAPE_UNIT_SOURCE; field <= CLTAPE_UNIT_FILES; field++)
            find_mentions(regex, cltape_value_item(&units->items[i], field), mentioned);
        remove_options_macros(options, mentioned);
    }
    guint count;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(mentioned, &count);
    qsort(names, count, sizeof *names, cltape_compare_texts);
    struct cltape_value macros = cltape_list(arena, count);
    macros.count = 0;
    for (guint i = 0; i < count; i++) {
        macros.items[macros.count] = describe(arena, names[i], device, language);
        macros.count += macros.items[macros.count].type != CLTAPE_VALUE_NULL;
    }
    return macros;
}

static bool may_differ(const char *name, const struct cltape_pairing *pairing)
{
    const struct macro_class *class = class_of(name);
    if (!class || !pairing->reference_info)
        return !pairing->is_reference;
    unsigned then = advertised(class->kind, name, pairing->reference_info),
             now = advertised(class->kind, name, &pairing->device->device_info);
    if (then != now || class->kind < OTHER_EXTENSION || pairing->is_reference)
        return then != now;
    if (class->kind == OTHER_EXTENSION)
        return now;
    return !class->vendor || is_vendors(class->vendor, pairing->reference_platform_info) ||
           is_vendors(class->vendor, &pairing->device->platform_info);
}

const char *cltape_macro_of_unknown_value(const struct cltape_kernel_facts *kernel,
                                          const struct cltape_recorded_device *device)
{
    for (char **name = kernel->macros; name && *name; name++) {
        const struct macro_class *class = class_of(*name);
        if (!class ||
            (class->kind >= IDENTITY &&
             (!class->vendor || is_vendors(class->vendor, &device->reference_platform_info))))
            return *name;
    }
    return NULL;
}

const char *cltape_macro_that_differs(const struct cltape_kernel_facts *kernel,
                                      const struct cltape_pairing *pairing)
{
    for (char **name = kernel->macros; name && *name; name++)
        if (may_differ(*name, pairing))
            return *name;
    return NULL;
}
