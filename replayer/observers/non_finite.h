/* Notices a launch that makes a NaN or an infinity from finite inputs. */
#pragma once

#include "replayer/observers/launch_objects.h"

/* `objects` are those of a launch that is complete. The result is zeroed unless it is such a one.
 */
struct cltape_non_finite cltape_non_finite_find(const struct cltape_engine *engine,
                                                const struct cltape_object *kernel,
                                                GArray *objects);
