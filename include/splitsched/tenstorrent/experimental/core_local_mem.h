// Kernels include this name; dataflow_api.h has all that stands in for it.
#include "../dataflow_api.h"
