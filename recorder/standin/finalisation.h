/* At exit, the system finalises a library after those that are linked to it. They are linked to the
 * stand-in, and nothing is to the real loader, which could therefore shut down while their
 * destructors still make calls. */
#pragma once

/* Has a loader that the stand-in has opened be finalised together with the stand-in. */
void cltape_finalisation_take_over(void *loader);
