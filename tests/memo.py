"""Computes what is seen in a picture once, however many tests use that picture.

Each function here gives a result that depends on its arguments alone, so it is kept by a digest of
their contents. A test that checks how such a result is computed, such as on several threads, takes
the `afresh` mark.
"""

import hashlib
import sys
import threading
from collections import OrderedDict
from copy import deepcopy
from functools import wraps

import numpy as np

from drusenstudio.fundus import network, recognising, survey, text
from drusenstudio.fundus.field import Field
from drusenstudio.learning import features, format_1, samples
from drusenstudio.learning.retina import Retina

PURE = (
    network.run_network,
    recognising._only_field,
    survey.take_survey,
    text.find_text,
    features.compute_signature,
    features.compute_planes,
    features.compute_descriptors,
    features.starter_logits,
    format_1.compute_planes,
    samples.representative_pixels,
)
MOST_BYTES = 2**30


def _key(value):
    match value:
        case np.ndarray():
            digest = hashlib.sha1(np.ascontiguousarray(value), usedforsecurity=False).digest()
            return value.shape, value.dtype.str, digest
        case Field():
            return value.shape, _key(value.outline)
        case Retina():
            return value.get(_retina_key)
    return value


def _retina_key(retina):
    return _key(retina.picture), _key(retina.field), retina.disc, retina.fovea


def _size(result):
    parts = result if isinstance(result, tuple) else [result]
    return sum(getattr(part, "nbytes", 250_000) for part in parts)


class Memo:
    """Keeps the results that were used last. Each caller gets a copy of its own."""

    def __init__(self):
        self.is_on = False
        self._results, self._turn = OrderedDict(), threading.Lock()

    def install(self):
        """Put a remembering stand-in wherever the product has imported one of the PURE functions."""
        stand_ins = {id(function): self._remembering(function) for function in PURE}
        for name, module in list(sys.modules.items()):
            if name.startswith("drusenstudio."):
                for attribute, value in list(vars(module).items()):
                    if id(value) in stand_ins:
                        setattr(module, attribute, stand_ins[id(value)])

    def _remembering(self, function):
        @wraps(function)
        def stand_in(*arguments, **options):
            if not self.is_on:
                return function(*arguments, **options)
            key = function, *map(_key, arguments), *options.items()
            with self._turn:
                result = self._results.get(key)
            if result is None:
                result = function(*arguments, **options)
            self._keep(key, result)
            return deepcopy(result)

        return stand_in

    def _keep(self, key, result):
        with self._turn:
            self._results[key] = result
            self._results.move_to_end(key)
            while sum(map(_size, self._results.values())) > MOST_BYTES:
                self._results.popitem(last=False)
