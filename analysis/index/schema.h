/* The index's tables. docs/analysis.md says what each column means; scripts rely on them, so
 * columns are only ever added. */
#pragma once

enum cltape_index_table {
    CLTAPE_TABLE_CALLS,
    CLTAPE_TABLE_ERRORS,
    CLTAPE_TABLE_NOTES,
    CLTAPE_TABLE_DEVICES,
    CLTAPE_TABLE_OBJECTS,
    CLTAPE_TABLE_MEMORY,
    CLTAPE_TABLE_PROGRAMS,
    CLTAPE_TABLE_BUILDS,
    CLTAPE_TABLE_INCLUDED_FILES,
    CLTAPE_TABLE_KERNELS,
    CLTAPE_TABLE_LAUNCHES,
    CLTAPE_TABLE_TRANSFERS,
    CLTAPE_TABLE_REVIVALS, /* only while the index is being written */
    CLTAPE_TABLE_COUNT
};

struct cltape_table_definition {
    const char *name, *columns;
};

extern const struct cltape_table_definition cltape_schema[CLTAPE_TABLE_COUNT];

/* SQL to run before the tables are made, and after the last row. */
extern const char cltape_schema_opening[], cltape_schema_closing[];
