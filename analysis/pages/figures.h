/* Where an output differs: pictures for an image, and plots for any other. */
#pragma once

#include "replayer/engine/checks/mismatch_data.h"

/* `worst` tells the type that the bytes are taken for. */
void cltape_figures_put(GString *page, const struct cltape_mismatch_data *mismatch_data,
                        const struct cltape_sample *worst);
