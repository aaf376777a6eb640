/* The list in OPENCL_LAYERS, whose last layer is the one nearest the program. */
#pragma once

/* Returns the list with another layer, which only the quirks layer comes after. That one is in the
 * list only once. `list` may be NULL. Free the result, which is NULL if memory ran out. */
char *cltape_layer_list_add(const char *list, const char *layer);
