// A section of splitsched.h; include that.
#ifndef SPLITSCHED_PARTIES_H
#define SPLITSCHED_PARTIES_H

#include "../splitsched.h"

#endif
