#include "targets/target.h"

const Target TENSTORRENT_TARGETS[] = {{NULL, NULL}};
