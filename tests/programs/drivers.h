/* Each function chooses the driver on which the rest of the test records and replays. It is also
 * the one that the faulty driver forwards to. */
#pragma once

void use_pocl(void);

/* The faulty driver without faults, and with its emulated extensions. */
void use_extras(void);

/* These skip the test unless the driver is in $CLTAPE_DRIVERS_DIR. */
void use_pocl_7_1(void);
void use_intel(void);
