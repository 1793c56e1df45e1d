// Kernels include this name; noc.h has all that stands in for it.
#include "noc.h"
