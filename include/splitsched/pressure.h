// A section of splitsched.h; include that.
#ifndef SPLITSCHED_PRESSURE_H
#define SPLITSCHED_PRESSURE_H

#include "../splitsched.h"

#endif
