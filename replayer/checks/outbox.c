#include "replayer/checks/outbox.h"

#include "replayer/targets/keeper.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#define DUMP_NAME "^\\d+-call\\d+-[\\w-]+(\\.recorded)?\\.(bin|png)\\z"

static bool cannot_write(const char *folder, struct cltape_error *error)
{
    return CLTAPE_FAIL(error,
                       "cannot write into the folder %s: %s; choose another for --dump-outputs",
                       folder, g_strerror(errno));
}

char *cltape_outbox_create(const char *folder, struct cltape_error *error)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *outbox = g_build_filename(g_path_is_absolute(folder) ? "/" : here, folder,
                                               "unfinished-XXXXXX", NULL);
    if (g_mkdir_with_parents(folder, 0777) == 0 && g_mkdtemp(outbox))
        return g_steal_pointer(&outbox);
    cannot_write(folder, error);
    return NULL;
}

bool cltape_outbox_deliver(char *outbox, const char *folder, struct cltape_error *error)
{
    g_autoptr(GDir) entries = g_dir_open(outbox, 0, NULL);
    bool is_delivered = true;
    for (const char *name; entries && is_delivered && (name = g_dir_read_name(entries));) {
        g_autofree char *from = g_build_filename(outbox, name, NULL);
        g_autofree char *to = g_build_filename(folder, name, NULL);
        struct stat status;
        if (g_regex_match_simple(DUMP_NAME, name, G_REGEX_RAW, 0) && lstat(from, &status) == 0 &&
            S_ISREG(status.st_mode))
            is_delivered = (chmod(from, S_IRUSR | S_IWUSR) == 0 && rename(from, to) == 0) ||
                           cannot_write(folder, error);
    }
    cltape_scratch_remove(outbox);
    g_free(outbox);
    return is_delivered;
}
