/* The C types in the API table, as text. Free what these give. */
#pragma once

#include "format/api/api.h"

/* The declaration of a pointer with the function's name; NULL if loaders export the function. */
char *cltape_signature_of_extension(const struct cltape_function *function);

/* What one of its array parameters has for items. */
char *cltape_signature_item_type(const struct cltape_function *function,
                                 const struct cltape_parameter *parameter);
