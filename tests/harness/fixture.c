#include "tests/harness/fixture.h"

#include "tests/harness/text.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct owned {
    void *object;
    GDestroyNotify destroy;
};

static const char *root;
static GSList *owned_objects;

void *fixture_own(void *object, GDestroyNotify destroy)
{
    struct owned *owned = g_new(struct owned, 1);
    *owned = (struct owned){object, destroy};
    owned_objects = g_slist_prepend(owned_objects, owned);
    return object;
}

static void destroy_owned(void *data)
{
    struct owned *owned = data;
    owned->destroy(owned->object);
    g_free(owned);
}

const char *fixture_private_path(const char *name)
{
    cr_assert_not_null(root, "declare this test's suite with SUITE()");
    return text("%s/%s", root, name);
}

static const char *make_folder(const char *name)
{
    const char *path = fixture_private_path(name);
    cr_assert_eq(mkdir(path, 0700), 0, "cannot create %s", path);
    return path;
}

static void forget_user_settings(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_regex_match_simple("^(OCL_ICD|OPENCL|FAULTY|RUSTICL)_", *name, 0, 0))
            g_unsetenv(*name);
}

/* Deaths by signal must stay deaths by signal, apart from UBSan's traps. Absurd sizes must reach
 * the driver. */
static void configure_sanitizers(void)
{
    /* The leak checker guesses the bounds of a driver's thread-local storage from its address, and
     * crashes when it guesses wrong. */
    const char *needed = "handle_segv=0:handle_sigill=1:allocator_may_return_null=1:use_"
                         "sigaltstack=0:intercept_tls_get_addr=0";
    /* Drivers have no frame pointers, so longer stacks are mostly noise that is slow to store. */
    const char *own = g_getenv("ASAN_OPTIONS");
    g_setenv("ASAN_OPTIONS", text("%s:malloc_context_size=2:%s", needed, own ? own : ""), true);
    g_setenv("LSAN_OPTIONS",
             "print_suppressions=0:suppressions='" TESTS_SOURCE_DIR "/harness/driver_leaks.supp'",
             true);
    g_setenv("FOREIGN",
             TESTS_SANITIZER_RUNTIME[0]
                 ? "env ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=" TESTS_SANITIZER_RUNTIME
                 : "",
             true);
}

void fixture_fill_fresh_memory(int byte)
{
    g_setenv("MALLOC_PERTURB_", text("%d", byte ^ 0xff), true);
    g_setenv(
        "ASAN_OPTIONS",
        text("%s:max_malloc_fill_size=1000000:malloc_fill_byte=%d", g_getenv("ASAN_OPTIONS"), byte),
        true);
}

/* Otherwise each test would hash all of the driver's files, and inspect its kernels, once more. */
static void share_caches(void)
{
    const char *const names[] = {"hashes", "facts"}, *own = make_folder("cache/cltape");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *shared = text(TESTS_BINARY_DIR "/%s-cache", names[i]);
        g_mkdir_with_parents(shared, 0700);
        cr_assert_eq(symlink(shared, text("%s/%s", own, names[i])), 0);
    }
}

static void set_environment(void)
{
    forget_user_settings();
    configure_sanitizers();
    g_setenv("PATH", text(TESTS_PREFIX "/bin:" TESTS_BINARY_DIR "/samples:%s", g_getenv("PATH")),
             true);
    g_setenv("FAULTY", TESTS_BINARY_DIR "/faulty/faulty.icd", true);
    g_setenv("CLTAPE_DRIVER_ENV", "FAULTY_*", true);
    g_setenv("LOADER", TESTS_LOADER, true);
    g_setenv("PREFIX", TESTS_PREFIX, true);
    g_setenv("SOURCES", TESTS_SOURCE_DIR, true);
    g_setenv("LC_ALL", "C.UTF-8", true);
    g_setenv("XDG_CACHE_HOME", make_folder("cache"), true);
    g_setenv("TMPDIR", make_folder("tmp"), true);
    g_setenv("OCL_ICD_VENDORS", "pocl.icd", true);
    /* Compiling kernels takes most of the time, so all tests share the results. */
    g_setenv("POCL_CACHE_DIR", TESTS_BINARY_DIR "/pocl-cache", false);
    g_setenv("CLTAPE_SHARE_CACHE", "direct", true);
    /* A compilation has far fewer page faults on a heap that has huge pages and never shrinks. */
    g_setenv("GLIBC_TUNABLES",
             "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x800000:"
             "glibc.malloc.trim_threshold=0x10000000",
             true);
    share_caches();
}

void fixture_enter(void)
{
    root = fixture_own(g_dir_make_tmp("cltape-test-XXXXXX", NULL), g_free);
    cr_assert_not_null(root, "cannot create a temporary folder");
    cr_assert_eq(chdir(make_folder("work")), 0);
    set_environment();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void fixture_leave(void)
{
    enum {
        OPEN_FOLDERS = 16
    };
    if (root && !g_getenv("CLTAPE_TEST_KEEP"))
        nftw(root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    g_slist_free_full(g_steal_pointer(&owned_objects), destroy_owned);
    root = NULL;
}
