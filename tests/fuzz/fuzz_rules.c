/* Reading quirk rules, and matching them against a device. */
#include "tests/fuzz/fuzz.h"

#include "quirks/matching.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cltape_error error = {""};
    g_autoptr(GPtrArray) rules = cltape_rules_create();
    if (!cltape_rules_read(rules, fuzz_file(bytes, size), false, &error)) {
        g_assert_cmpstr(error.message, !=, "");
        return 0;
    }
    struct cltape_value answers[] = {
        cltape_number(CL_PLATFORM_NAME),     cltape_text("Portable Computing Language"),
        cltape_number(CL_DEVICE_NAME),       cltape_text("Acme X100"),
        cltape_number(CL_DRIVER_VERSION),    cltape_text("3.1.2+debian"),
        cltape_number(CL_DEVICE_EXTENSIONS), cltape_text("cl_khr_fp64 cl_khr_icd"),
    };
    struct cltape_value info = cltape_list_of(answers, G_N_ELEMENTS(answers));
    G_GNUC_UNUSED g_autoptr(GPtrArray) matching =
        cltape_rules_select(rules, (struct cltape_subject){&info, &info, CLTAPE_THIS_SYSTEM, NULL});
    struct cltape_arena arena = {0};
    cltape_quirks_override(&(struct cltape_quirks){rules, UINT64_MAX}, &info, &arena);
    cltape_arena_release(&arena);
    for (guint i = 0; i < rules->len; i++) {
        cltape_rule_covers(rules->pdata[i], (const char *const[]){"blur", "", NULL});
        cltape_rule_fits_usage(rules->pdata[i], (const char *const[]){"launches", NULL});
        g_free(cltape_rule_text(rules->pdata[i], CLTAPE_KEY_reason));
    }
    return 0;
}
