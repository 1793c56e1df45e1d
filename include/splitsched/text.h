// A section of splitsched.h; include that.
#ifndef SPLITSCHED_TEXT_H
#define SPLITSCHED_TEXT_H

#include "../splitsched.h"

#endif
