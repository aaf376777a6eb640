#include "model/programs/inspector_request.h"

GBytes *cltape_request_encode(const struct cltape_value *request)
{
    struct cltape_buffer encoded = {0};
    cltape_value_encode(&(struct cltape_encoder){.output = &encoded}, request);
    GBytes *bytes = g_bytes_new(encoded.data, encoded.size);
    cltape_buffer_release(&encoded);
    return bytes;
}
