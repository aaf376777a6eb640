/* Where an output differs: pictures for an image, and plots for any other. */
#pragma once

#include "replayer/result/findings.h"
#include "replayer/result/log.h"

/* `worst` tells the type that the bytes are taken for. */
void cltape_figures_put(GString *page, const struct cltape_output_copy *copy,
                        const struct cltape_sample *worst);
