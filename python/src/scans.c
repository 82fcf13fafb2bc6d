/* moving, cumsum and nancumsum, on plain arrays. */
#include <tilereduce/scan.h>

#include "families.h"
#include "results.h"
#include "working_type.h"
