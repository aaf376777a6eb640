#include "replayer/observers/non_finite.h"

#include <math.h>
#include <string.h>

static bool has_reals(const char *shape)
{
    return shape && cltape_shape_elements(shape) &
                        (1U << CLTAPE_HALF | 1U << CLTAPE_FLOAT | 1U << CLTAPE_DOUBLE);
}

/* Counts those among the bytes that are not in `earlier` too, which may be NULL. */
static struct cltape_non_finite count_in(const char *shape, const uint8_t *bytes,
                                         const uint8_t *earlier, size_t size)
{
    struct cltape_non_finite found = {0};
    const char *member = shape;
    for (size_t at = 0, width; at + (width = cltape_elements[(size_t)*member].width) <= size;
         at += width, member = member[1] ? member + 1 : shape) {
        /* Every real type has five bits of its exponent here, and they are all set in these. */
        if ((bytes[at + width - 1] & 0x7c) != 0x7c ||
            cltape_elements[(size_t)*member].type_class != CLTAPE_REAL)
            continue;
        double value = cltape_element_value((enum cltape_element) * member, bytes + at);
        if (isfinite(value) || (earlier && memcmp(bytes + at, earlier + at, width) == 0))
            continue;
        found.first = found.nans || found.infinities ? found.first : at;
        ++*(isnan(value) ? &found.nans : &found.infinities);
    }
    return found;
}

static bool is_finite(const char *shape, const uint8_t *bytes, size_t size)
{
    struct cltape_non_finite found =
        has_reals(shape) ? count_in(shape, bytes, NULL, size) : (struct cltape_non_finite){0};
    return !found.nans && !found.infinities;
}

/* An input of no known type is taken to have that of the result. */
static bool has_finite_inputs(const struct cltape_engine *engine,
                              const struct cltape_object *kernel, GArray *objects,
                              const char *result_shape)
{
    for (guint i = 0; i < objects->len; i++) {
        struct cltape_launch_object *object =
            &g_array_index(objects, struct cltape_launch_object, i);
        const char *shape = object->shape ? object->shape : result_shape;
        if (object->is_read && (!cltape_launch_object_before(engine, object) ||
                                !is_finite(shape, object->before, object->size)))
            return false;
    }
    const struct cltape_kernel_arg *parameter;
    for (size_t i = 0; (parameter = cltape_parameter_at(kernel, i)); i++) {
        const void *value =
            parameter->bytes ? g_bytes_get_data(parameter->bytes, NULL) : &parameter->word;
        if (parameter->has_value && !parameter->object_type && !parameter->argument.allocation &&
            !is_finite(parameter->declared_shape, value, parameter->size))
            return false;
    }
    return true;
}

struct cltape_non_finite cltape_non_finite_find(const struct cltape_engine *engine,
                                                const struct cltape_object *kernel, GArray *objects)
{
    for (guint i = 0; i < objects->len; i++) {
        const struct cltape_launch_object *object =
            &g_array_index(objects, struct cltape_launch_object, i);
        if (!object->after || !has_reals(object->shape))
            continue;
        struct cltape_non_finite found =
            count_in(object->shape, object->after, object->before, object->size);
        found.object = cltape_memory_ref_id(object->ref);
        if ((found.nans || found.infinities) &&
            has_finite_inputs(engine, kernel, objects, object->shape))
            return found;
    }
    return (struct cltape_non_finite){0};
}
