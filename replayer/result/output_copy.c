#include "replayer/result/output_copy.h"

#include <string.h>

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
