// A section of splitsched.h; include that.
#ifndef SPLITSCHED_SYNC_H
#define SPLITSCHED_SYNC_H

#include "../splitsched.h"

#endif
