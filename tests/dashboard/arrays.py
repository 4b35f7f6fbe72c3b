"""Reading the packed arrays that a chart is sent."""

from base64 import b64decode

import numpy as np


def unpacked(packed):
    return np.frombuffer(b64decode(packed["bdata"]), packed["dtype"])
