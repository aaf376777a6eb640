#include "replayer/sandbox/landlock.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's interface is spelled out, since the headers at hand may be older than the kernel. */
enum {
    EXECUTE = 1 << 0,
    WRITE_FILE = 1 << 1,
    READ_FILE = 1 << 2,
    READ_DIR = 1 << 3,
    REMOVE_DIR = 1 << 4,
    REMOVE_FILE = 1 << 5,
    MAKE_DIR = 1 << 7,
    MAKE_REG = 1 << 8,
    MAKE_SYM = 1 << 12,
    REFER = 1 << 13,
    TRUNCATE = 1 << 14,

    FOR_READING = EXECUTE | READ_FILE | READ_DIR,
    FOR_WRITING =
        WRITE_FILE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_REG | MAKE_SYM | REFER | TRUNCATE,
    FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE,

    ALL_TCP = 3,    /* binding and connecting */
    ALL_SCOPES = 3, /* abstract sockets and signals */
    ASK_VERSION = 1,
    PATH_BENEATH = 1,
};

/* Before the first of these, no file could move between folders, which drivers' caches need. */
enum {
    WITH_REFER = 2,
    WITH_TRUNCATE = 3,
    WITH_TCP = 4,
    WITH_SCOPES = 6,
};

struct ruleset {
    uint64_t files, network, scopes;
};

struct __attribute__((packed)) rule {
    uint64_t rights;
    int32_t place;
};

static long version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
}

bool cltape_landlock_is_usable(void)
{
    return version() >= WITH_REFER;
}

static void allow(int ruleset, const char *path, uint64_t rights)
{
    struct stat status;
    struct rule rule = {rights, open(path, O_PATH | O_CLOEXEC)};
    if (rule.place < 0)
        return;
    if (fstat(rule.place, &status) != 0 || !S_ISDIR(status.st_mode))
        rule.rights &= FOR_FILES;
    syscall(SYS_landlock_add_rule, ruleset, PATH_BENEATH, &rule, 0);
    /* A rule holds for an inode, and /proc makes new ones for entries that nobody has open. */
    if (!g_str_has_prefix(path, "/proc/"))
        close(rule.place);
}

bool cltape_landlock_restrict(GHashTable *places)
{
    long offered = version();
    struct ruleset handled = {
        .files = 2U * (offered >= WITH_TRUNCATE ? TRUNCATE : REFER) - 1,
        .network = offered >= WITH_TCP ? ALL_TCP : 0,
        .scopes = offered >= WITH_SCOPES ? ALL_SCOPES : 0,
    };
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    GHashTableIter next;
    g_hash_table_iter_init(&next, places);
    for (void *path, *access; g_hash_table_iter_next(&next, &path, &access);) {
        bool writes = GPOINTER_TO_UINT(access) & CLTAPE_MAY_WRITE;
        allow(ruleset, path, (FOR_READING | (writes ? FOR_WRITING : 0U)) & handled.files);
    }
    bool is_restricted = syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(ruleset);
    return is_restricted;
}
