/* Replays on the null driver, in all the ways that the commands do. */
#include "tests/fuzz/fuzz.h"

#include "analysis/blessing/bless.h"
#include "analysis/export/reproducer.h"
#include "common/cleaner.h"
#include "tests/fuzz/replayer/batches.h"
#include "tests/fuzz/replayer/null_driver.h"

/* The device of the golden traces, and another vendor's older one. */
static struct cltape_recorded_device devices[2];
static GPtrArray *rules;

static void disguise(struct cltape_arena *arena, struct cltape_value *info)
{
    static const cl_uint alignment_bits = 1 << 15;
    *info = cltape_value_copy(arena, info);
    for (size_t i = 0; i + 1 < info->count; i += 2) {
        uint64_t name = info->items[i].number;
        if (name == CL_PLATFORM_NAME || name == CL_PLATFORM_VENDOR || name == CL_DEVICE_VENDOR)
            info->items[i + 1] = cltape_text("Acme");
        if (name == CL_PLATFORM_VERSION || name == CL_DEVICE_VERSION)
            info->items[i + 1] = cltape_text("OpenCL 1.2 Acme");
        if (name == CL_DEVICE_MEM_BASE_ADDR_ALIGN)
            info->items[i + 1] = cltape_bytes(&alignment_bits, sizeof alignment_bits);
    }
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, G_GNUC_UNUSED char ***arguments)
{
    static struct cltape_prescan *model;
    struct cltape_error error;
    g_setenv("OCL_ICD_VENDORS", "null.so", true);
    g_free(fuzz_path("")); /* in this process, which removes the folder */
    rules = cltape_rules_create();
    model = cltape_prescan_create(PROJECT_DIR "/traces/format-1/buffers.cltape", &error);
    if (!model ||
        !cltape_rules_read(rules, PROJECT_DIR "/tests/fuzz/every_action.ini", false, &error))
        g_error("%s", error.message);
    devices[0] = devices[1] = g_array_index(model->devices, struct cltape_recorded_device, 0);
    disguise(&model->arena, &devices[1].platform_info);
    disguise(&model->arena, &devices[1].info);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    return fuzz_mutate_records(bytes, size, room, seed);
}

/* Past the first difference, which a driver without kernels soon gives. */
static void attempt(struct cltape_replay_setup setup)
{
    struct cltape_error error;
    g_autoptr(cltape_plan) plan = cltape_plan_prepare(setup, &error);
    if (plan)
        cltape_run_destroy(
            cltape_run_make(plan, &(struct cltape_task){.keeps_results = true}, &error));
}

static void replay(struct cltape_replay_setup setup)
{
    struct cltape_error error;
    g_autofree char *folder = fuzz_path("dumps");
    struct cltape_replay_options options = *setup.options;
    options.dump_folder = folder;
    setup.options = &options;
    G_GNUC_UNUSED g_autoptr(cltape_replay) result = cltape_replay_run(setup, &error);
    cltape_remove_tree(folder);
}

static void take_snapshot(struct cltape_replay_setup setup)
{
    struct cltape_error error;
    struct cltape_task task = {.observer = CLTAPE_OBSERVE_SNAPSHOT,
                               .stop_before = setup.prescan->calls * 2 / 3};
    g_autoptr(cltape_plan) plan = cltape_plan_prepare(setup, &error);
    G_GNUC_UNUSED g_autoptr(cltape_run) observation = cltape_observe(plan, task, &error);
}

static void bless(struct cltape_replay_setup setup)
{
    struct cltape_error error;
    g_autofree char *path = fuzz_path("blessed"), *obstacle = NULL;
    cltape_bless(setup, NULL, path, &obstacle, &error);
    remove(path);
}

static void export(struct cltape_replay_setup setup)
{
    g_auto(cltape_session) session = {.prescan = setup.prescan, .options = *setup.options};
    g_autofree char *folder = fuzz_path("exported");
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    cltape_export_reproducer(
        &session,
        &(struct cltape_export){folder, PROJECT_DIR "/analysis/export/kit", NULL, warnings, 0});
    cltape_remove_tree(folder);
}

static void run(const char *path)
{
    static void (*const jobs[])(struct cltape_replay_setup) = {
        attempt, attempt, attempt, attempt, attempt, replay, take_snapshot, bless, export};
    struct cltape_error error;
    g_autoptr(cltape_prescan) prescan = cltape_prescan_create(path, &error);
    if (!prescan)
        return;
    uint64_t choice = prescan->facts.fingerprint;
    const struct cltape_recorded_device *device = &devices[choice % 4 == 0];
    null_driver_pose_as(&device->platform_info, &device->info);
    g_autoptr(cltape_device_list) device_list = cltape_device_list_open(NULL, false, &error);
    struct cltape_replay_options options = {.timeout = 1,
                                            .is_unconfined = true,
                                            .may_change_local_size = true,
                                            .rules = choice % 4 == 1 ? rules : NULL};
    jobs[choice / 4 % G_N_ELEMENTS(jobs)](
        (struct cltape_replay_setup){prescan, device_list, &options});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    batch_run(run, fuzz_file(bytes, size));
    return 0;
}
