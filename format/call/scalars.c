#include "format/call/scalars.h"

#include "format/base/buffer.h"

#include <string.h>

static const struct {
    const char *name;
    enum cltape_scalar_class class;
    size_t width;
} scalars[] = {
    {"int", CLTAPE_SCALAR_SIGNED, 4},   {"uint", CLTAPE_SCALAR_UNSIGNED, 4},
    {"float", CLTAPE_SCALAR_REAL, 4},   {"double", CLTAPE_SCALAR_REAL, 8},
    {"long", CLTAPE_SCALAR_SIGNED, 8},  {"ulong", CLTAPE_SCALAR_UNSIGNED, 8},
    {"short", CLTAPE_SCALAR_SIGNED, 2}, {"ushort", CLTAPE_SCALAR_UNSIGNED, 2},
    {"char", CLTAPE_SCALAR_SIGNED, 1},  {"uchar", CLTAPE_SCALAR_UNSIGNED, 1},
    {"half", CLTAPE_SCALAR_REAL, 2},
};

static const struct {
    const char *suffix;
    size_t lanes;
} vectors[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};

bool cltape_scalar_type_find(const char *name, struct cltape_scalar_type *type)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(scalars); i++) {
        size_t length = strlen(scalars[i].name);
        if (strncmp(name, scalars[i].name, length) != 0)
            continue;
        for (size_t v = 0; v < CLTAPE_COUNT_OF(vectors); v++) {
            if (strcmp(name + length, vectors[v].suffix) != 0)
                continue;
            *type =
                (struct cltape_scalar_type){scalars[i].class, scalars[i].width, vectors[v].lanes};
            return true;
        }
    }
    return false;
}
