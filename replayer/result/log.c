#include "replayer/result/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* It comes before each entry's bytes. */
struct header {
    uint64_t kind, key, size;
};

static struct cltape_log *new_log(int writer, int reader)
{
    struct cltape_log log = {writer, reader, {0}};
    return g_rc_box_dup(sizeof log, &log);
}

struct cltape_log *cltape_log_create(struct cltape_error *error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "cltape-XXXXXX", NULL);
    int writer = mkostemp(path, O_APPEND | O_CLOEXEC);
    g_autoptr(cltape_log) log = new_log(writer, writer < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC));
    if (writer >= 0 && unlink(path) == 0 && log->reader >= 0)
        return g_steal_pointer(&log);
    cltape_error_set(error, "cannot make a temporary file in %s: %s; set TMPDIR", g_get_tmp_dir(),
                     g_strerror(errno));
    return NULL;
}

static bool write_whole(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

bool cltape_log_append(int writer, enum cltape_log_kind kind, uint64_t key, const void *bytes,
                       size_t size, struct cltape_error *error)
{
    struct header header = {kind, key, size};
    return (write_whole(writer, &header, sizeof header) && write_whole(writer, bytes, size)) ||
           CLTAPE_FAIL(error, "cannot write a temporary file: %s; set TMPDIR", g_strerror(errno));
}

static bool read_whole(int descriptor, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, (char *)bytes + done, size - done));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

GBytes *cltape_log_receive(int reader, struct cltape_error *error)
{
    struct header header;
    if (!read_whole(reader, &header, sizeof header))
        return NULL;
    g_autofree void *bytes =
        header.kind < CLTAPE_LOG_KIND_COUNT ? g_try_malloc(MAX(header.size, 1)) : NULL;
    if (!bytes)
        cltape_error_set(error, "the replay sent data that is damaged, or too large for memory");
    return bytes && read_whole(reader, bytes, header.size)
               ? g_bytes_new_take(g_steal_pointer(&bytes), header.size)
               : NULL;
}

static void clear_entry(void *entry)
{
    g_bytes_unref(((struct cltape_log_entry *)entry)->bytes);
}

static int compare_keys(const void *first, const void *second)
{
    const struct cltape_log_entry *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static void add_entry(GArray **entries, struct cltape_log_entry entry)
{
    if (!*entries) {
        *entries = g_array_new(false, false, sizeof entry);
        g_array_set_clear_func(*entries, clear_entry);
    }
    g_array_append_val(*entries, entry);
}

/* GLib's sort is stable, so the entry that was written first stays. */
static void sort_and_drop_repeats(GArray *entries)
{
    g_array_sort(entries, compare_keys);
    struct cltape_log_entry *all = (void *)entries->data;
    guint kept = 1;
    for (guint i = 1; i < entries->len; i++) {
        if (all[i].key == all[kept - 1].key)
            continue;
        struct cltape_log_entry repeat = all[kept];
        all[kept++] = all[i];
        all[i] = repeat;
    }
    g_array_set_size(entries, kept);
}

bool cltape_log_load(struct cltape_log *log, struct cltape_error *error)
{
    if (log->writer >= 0)
        close(log->writer);
    log->writer = -1;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(log->reader, false, &cause);
    if (!mapping)
        return CLTAPE_FAIL(error, "cannot read a temporary file: %s", cause->message);
    g_autoptr(GBytes) all = g_mapped_file_get_bytes(mapping);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(all, &size);
    struct header header;
    for (size_t at = 0; size - at >= sizeof header; at += header.size) {
        memcpy(&header, bytes + at, sizeof header);
        at += sizeof header;
        if (header.kind >= CLTAPE_LOG_KIND_COUNT || header.size > size - at)
            break;
        add_entry(
            &log->entries[header.kind],
            (struct cltape_log_entry){header.key, g_bytes_new_from_bytes(all, at, header.size)});
    }
    for (size_t kind = 0; kind < CLTAPE_LOG_KIND_COUNT; kind++)
        if (log->entries[kind])
            sort_and_drop_repeats(log->entries[kind]);
    return true;
}

struct cltape_log *cltape_log_open(int reader, struct cltape_error *error)
{
    g_autoptr(cltape_log) log = new_log(-1, reader);
    return cltape_log_load(log, error) ? g_steal_pointer(&log) : NULL;
}

static void clear_log(void *data)
{
    struct cltape_log *log = data;
    for (size_t kind = 0; kind < CLTAPE_LOG_KIND_COUNT; kind++)
        g_clear_pointer(&log->entries[kind], g_array_unref);
    if (log->writer >= 0)
        close(log->writer);
    if (log->reader >= 0)
        close(log->reader);
}

void cltape_log_unref(struct cltape_log *log)
{
    if (log)
        g_rc_box_release_full(log, clear_log);
}

size_t cltape_log_count(const struct cltape_log *log, enum cltape_log_kind kind)
{
    return log && log->entries[kind] ? log->entries[kind]->len : 0;
}

struct cltape_log_entry cltape_log_at(const struct cltape_log *log, enum cltape_log_kind kind,
                                      size_t index)
{
    return g_array_index(log->entries[kind], struct cltape_log_entry, index);
}

/* How many entries have this key or a lower one. */
static size_t count_through(const struct cltape_log *log, enum cltape_log_kind kind, uint64_t key)
{
    size_t low = 0, high = cltape_log_count(log, kind);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (cltape_log_at(log, kind, middle).key <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GBytes *cltape_log_find(const struct cltape_log *log, enum cltape_log_kind kind, uint64_t key)
{
    size_t count = count_through(log, kind, key);
    return count && cltape_log_at(log, kind, count - 1).key == key
               ? cltape_log_at(log, kind, count - 1).bytes
               : NULL;
}

bool cltape_log_copy(const struct cltape_log *log, enum cltape_log_kind kind, uint64_t key,
                     void *to, size_t size)
{
    GBytes *bytes = cltape_log_find(log, kind, key);
    if (!bytes || g_bytes_get_size(bytes) != size)
        return false;
    memcpy(to, g_bytes_get_data(bytes, NULL), size);
    return true;
}

void cltape_log_copy_range(const struct cltape_log *log, enum cltape_log_kind kind, uint64_t offset,
                           uint8_t *to, size_t size)
{
    memset(to, 0, size);
    size_t first = count_through(log, kind, offset);
    for (size_t i = first - (first > 0); i < cltape_log_count(log, kind); i++) {
        struct cltape_log_entry entry = cltape_log_at(log, kind, i);
        uint64_t begin = MAX(entry.key, offset), skipped = begin - entry.key, at = begin - offset;
        if (at >= size)
            return;
        size_t length;
        const uint8_t *bytes = g_bytes_get_data(entry.bytes, &length);
        if (skipped < length)
            memcpy(to + at, bytes + skipped, MIN(length - skipped, size - at));
    }
}

bool cltape_output_copy_parse(GBytes *entry, struct cltape_output_copy *copy)
{
    size_t size = 0;
    const uint8_t *bytes = entry ? g_bytes_get_data(entry, &size) : NULL;
    if (size < sizeof copy->label)
        return false;
    memcpy(&copy->label, bytes, sizeof copy->label);
    if (!cltape_layout_is_valid(&copy->label.layout))
        return false;
    size -= sizeof copy->label;
    copy->size = cltape_layout_size(&copy->label.layout);
    copy->actual = bytes + sizeof copy->label;
    copy->expected = size == 2 * copy->size ? copy->actual + copy->size : NULL;
    return copy->expected || size == copy->size;
}
