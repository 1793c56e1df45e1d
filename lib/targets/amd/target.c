#include "targets/target.h"

const Target AMD_TARGETS[] = {{NULL, NULL}};
