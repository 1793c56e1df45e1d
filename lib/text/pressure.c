#include "text/extension.h"

const Extension PRESSURE_EXTENSION = {0};
