#include "analysis/index/schema.h"

/* Only `calls` has a key: rows come in nearly its order, so it costs nothing. SQLite makes its own
 * indexes for joins on other columns. */
const struct cltape_table_definition cltape_schema[CLTAPE_TABLE_COUNT] = {
    [CLTAPE_TABLE_CALLS] = {"calls", "id INTEGER PRIMARY KEY, thread INTEGER, function TEXT, "
                                     "result INTEGER, error TEXT, kernel TEXT, returned INTEGER, "
                                     "start_ns INTEGER, duration_ns INTEGER, args TEXT"},
    [CLTAPE_TABLE_ERRORS] = {"errors", "call INTEGER, function TEXT, kernel TEXT, error TEXT, "
                                       "kind TEXT, cause TEXT"},
    [CLTAPE_TABLE_NOTES] = {"notes", "call INTEGER, kind TEXT, text TEXT"},
    [CLTAPE_TABLE_DEVICES] = {"devices",
                              "id TEXT, name TEXT, vendor TEXT, type TEXT, version TEXT, "
                              "driver_version TEXT, platform TEXT, platform_version TEXT, "
                              "parent TEXT, used INTEGER, max_compute_units INTEGER, "
                              "max_work_group_size INTEGER, global_mem_size INTEGER, "
                              "max_mem_alloc_size INTEGER, local_mem_size INTEGER, "
                              "extensions TEXT"},
    [CLTAPE_TABLE_OBJECTS] = {"objects",
                              "id TEXT, type TEXT, context TEXT, parent TEXT, created_by INTEGER, "
                              "released_by INTEGER, reference_count INTEGER"},
    [CLTAPE_TABLE_MEMORY] = {"memory", "id TEXT, type TEXT, bytes INTEGER, flags TEXT, "
                                       "parent TEXT, parent_offset INTEGER, width INTEGER, "
                                       "height INTEGER, depth INTEGER, channel_order TEXT, "
                                       "channel_type TEXT"},
    [CLTAPE_TABLE_PROGRAMS] = {"programs", "id TEXT, made_from TEXT, binary_of TEXT, source TEXT"},
    [CLTAPE_TABLE_BUILDS] = {"builds", "call INTEGER, program TEXT, device TEXT, options TEXT, "
                                       "status TEXT, log TEXT"},
    [CLTAPE_TABLE_INCLUDED_FILES] = {"included_files",
                                     "call INTEGER, program TEXT, path TEXT, source TEXT"},
    [CLTAPE_TABLE_KERNELS] = {"kernels", "id TEXT, name TEXT, program TEXT, "
                                         "parameter_count INTEGER, parameters TEXT"},
    [CLTAPE_TABLE_LAUNCHES] = {"launches",
                               "call INTEGER, kernel TEXT, kernel_id TEXT, queue TEXT, "
                               "device TEXT, event TEXT, global_size TEXT, local_size TEXT, "
                               "work_items INTEGER"},
    [CLTAPE_TABLE_TRANSFERS] = {"transfers", "call INTEGER, direction TEXT, bytes INTEGER, "
                                             "object TEXT, copied_from TEXT, queue TEXT"},
    [CLTAPE_TABLE_REVIVALS] = {"temp.revivals",
                               "id TEXT, released_by INTEGER, reference_count INTEGER"},
};

/* A file that is not finished is thrown away, so it needs no journal. The id is
 * CLTAPE_INDEX_APPLICATION. */
const char cltape_schema_opening[] = "PRAGMA page_size = 16384;"
                                     "PRAGMA journal_mode = OFF;"
                                     "PRAGMA synchronous = OFF;"
                                     "PRAGMA locking_mode = EXCLUSIVE;"
                                     "PRAGMA application_id = 0x434c5450;"
                                     "PRAGMA user_version = 1;"
                                     "BEGIN;";

/* An object that was retained again after its last release already has a row. */
const char cltape_schema_closing[] =
    "UPDATE objects SET released_by = last.released_by, reference_count = last.reference_count"
    "  FROM (SELECT *, max(rowid) FROM revivals GROUP BY id) AS last"
    "  WHERE last.id = objects.id AND EXISTS (SELECT * FROM revivals);"
    "DROP TABLE revivals;"
    "COMMIT;";
