/* Where an output differs: pictures for an image, and plots for any other. */
#pragma once

#include "replayer/checks/exhibit.h"

/* `worst` tells the type that the bytes are taken for. */
void cltape_figures_put(GString *page, const struct cltape_exhibit *exhibit,
                        const struct cltape_sample *worst);
