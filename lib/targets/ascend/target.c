#include "targets/target.h"

const Target ASCEND_TARGETS[] = {{NULL, NULL}};
